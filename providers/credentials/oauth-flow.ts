/** `expires` is in milliseconds since the epoch. A flow may keep more fields beside these. */
export interface OAuthTokens {
  access: string;
  refresh: string;
  expires: number;
  [field: string]: unknown;
}

/** How a sign-in talks to the user. These are the callbacks that Pi's extensions expect. */
export interface OAuthCallbacks {
  onAuth(page: { url: string; instructions?: string }): void;
  onDeviceCode(code: { userCode: string; verificationUri: string }): void;
  onPrompt(prompt: { message: string; placeholder?: string; allowEmpty?: boolean }): Promise<string>;
  onProgress(message: string): void;
  /** Asks for the address that the browser ended on, for when it cannot reach this machine. */
  onManualCodeInput(): Promise<string>;
  onSelect(prompt: { message: string; options: { id: string; label: string }[] }): Promise<string | undefined>;
  signal: AbortSignal;
}

export interface OAuthFlow {
  name: string;
  login(callbacks: OAuthCallbacks): Promise<OAuthTokens>;
  refreshToken(tokens: OAuthTokens, signal: AbortSignal): Promise<OAuthTokens>;
  getApiKey(tokens: OAuthTokens): string;
  /** Fits the provider's models to the account. */
  modifyModels?<Model extends object>(models: Model[], tokens: OAuthTokens): Model[];
}
