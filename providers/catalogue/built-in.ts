export interface BuiltInProvider {
  name: string;
  keyVariable?: string;
  defaultModel?: string;
  /** It serves models of its own making, so it wins a tie against those who resell them. */
  maker?: true;
  /** Variables that its address is built from. Of an inner list, any one will do. */
  needs?: string[][];
  /** A server on the user's machine, which is asked for its models and needs no key. */
  local?: { urlVariable: string; urls: string[] };
}

function hosted(name: string, keyVariable: string, defaultModel?: string, needs?: string[][]): BuiltInProvider {
  return { name, keyVariable, defaultModel, needs };
}

function maker(name: string, keyVariable: string, defaultModel: string): BuiltInProvider {
  return { name, keyVariable, defaultModel, maker: true };
}

function local(
  name: string,
  keyVariable: string | undefined,
  urlVariable: string,
  ...ports: number[]
): BuiltInProvider {
  return { name, keyVariable, local: { urlVariable, urls: ports.map((port) => `http://127.0.0.1:${port}`) } };
}

/**
 * In the order that the default model is chosen in. Providers whose credentials are often set for other work (a
 * Hugging Face token, a cloud account) come late.
 */
export const BUILT_IN: ReadonlyMap<string, BuiltInProvider> = new Map(
  Object.entries({
    anthropic: maker("Anthropic", "ANTHROPIC_API_KEY", "claude-opus-5-5"),
    openai: maker("OpenAI", "OPENAI_API_KEY", "gpt-6.2-sol"),
    google: maker("Google Gemini", "GEMINI_API_KEY", "gemini-4-argon"),
    xai: maker("xAI", "XAI_API_KEY", "grok-4.7"),
    deepseek: maker("DeepSeek", "DEEPSEEK_API_KEY", "deepseek-v4-pro"),
    mistral: maker("Mistral", "MISTRAL_API_KEY", "mistral-medium-latest"),
    meta: maker("Meta", "META_API_KEY", "muse-spark-1.3"),
    zai: maker("Z.ai Coding Plan", "ZAI_API_KEY", "glm-5.3"),
    "zai-coding-cn": hosted("Z.ai Coding Plan (China)", "ZAI_CODING_CN_API_KEY", "glm-5.3"),
    moonshotai: maker("Moonshot AI", "MOONSHOT_API_KEY", "kimi-k2.7-code"),
    "moonshotai-cn": hosted("Moonshot AI (China)", "MOONSHOT_API_KEY", "kimi-k2.7-code"),
    "kimi-coding": hosted("Kimi For Coding", "KIMI_API_KEY", "kimi-for-coding"),
    minimax: maker("MiniMax", "MINIMAX_API_KEY", "MiniMax-M3"),
    "minimax-cn": hosted("MiniMax (China)", "MINIMAX_CN_API_KEY", "MiniMax-M3"),
    "qwen-token-plan": hosted("Qwen Token Plan Team", "QWEN_TOKEN_PLAN_TEAM_API_KEY", "qwen3.8-max"),
    "qwen-token-plan-cn": hosted("Qwen Token Plan Team (China)", "QWEN_TOKEN_PLAN_TEAM_CN_API_KEY", "qwen3.8-max"),
    "qwen-token-plan-individual": hosted("Qwen Token Plan", "QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY", "qwen3.8-max"),
    "qwen-token-plan-individual-cn": hosted(
      "Qwen Token Plan (China)",
      "QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY",
      "qwen3.8-max",
    ),
    xiaomi: maker("Xiaomi MiMo", "XIAOMI_API_KEY", "mimo-v2.6-pro"),
    "xiaomi-token-plan-ams": hosted("Xiaomi Token Plan (Amsterdam)", "XIAOMI_TOKEN_PLAN_AMS_API_KEY", "mimo-v2.6-pro"),
    "xiaomi-token-plan-cn": hosted("Xiaomi Token Plan (China)", "XIAOMI_TOKEN_PLAN_CN_API_KEY", "mimo-v2.6-pro"),
    "xiaomi-token-plan-sgp": hosted("Xiaomi Token Plan (Singapore)", "XIAOMI_TOKEN_PLAN_SGP_API_KEY", "mimo-v2.6-pro"),
    "ant-ling": maker("Ant Ling", "ANT_LING_API_KEY", "Ling-3.1-flash"),
    openrouter: hosted("OpenRouter", "OPENROUTER_API_KEY", "moonshotai/kimi-k2.7-code"),
    "vercel-ai-gateway": hosted("Vercel AI Gateway", "AI_GATEWAY_API_KEY", "zai/glm-5.3"),
    opencode: hosted("OpenCode Zen", "OPENCODE_API_KEY", "kimi-k3.1-pro"),
    "opencode-go": hosted("OpenCode Go", "OPENCODE_API_KEY", "kimi-k3.1-pro"),
    fireworks: hosted("Fireworks", "FIREWORKS_API_KEY", "accounts/fireworks/models/kimi-k3"),
    together: hosted("Together AI", "TOGETHER_API_KEY", "moonshotai/Kimi-K3"),
    baseten: hosted("Baseten", "BASETEN_API_KEY", "zai-org/GLM-5.3"),
    groq: hosted("Groq", "GROQ_API_KEY", "openai/gpt-oss-120b"),
    cerebras: hosted("Cerebras", "CEREBRAS_API_KEY", "gpt-oss-120b"),
    nvidia: hosted("NVIDIA NIM", "NVIDIA_API_KEY", "nvidia/nemotron-3.5-super-vl-120b-a12b"),
    azure: hosted("Azure OpenAI", "AZURE_OPENAI_API_KEY", "gpt-6.2-sol", [
      ["AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_RESOURCE_NAME"],
    ]),
    "cloudflare-workers-ai": hosted("Cloudflare Workers AI", "CLOUDFLARE_API_KEY", "@cf/zai-org/glm-5.3", [
      ["CLOUDFLARE_ACCOUNT_ID"],
    ]),
    "cloudflare-ai-gateway": hosted("Cloudflare AI Gateway", "CLOUDFLARE_API_KEY", "workers-ai/@cf/zai-org/glm-5.3", [
      ["CLOUDFLARE_ACCOUNT_ID"],
      ["CLOUDFLARE_GATEWAY_ID"],
    ]),
    "llama.cpp": local("llama.cpp", "LLAMA_API_KEY", "LLAMA_BASE_URL", 8080, 9931),
    // OLLAMA_API_KEY is for Ollama's cloud, so it is not sent to a server of one's own.
    ollama: local("Ollama", undefined, "OLLAMA_HOST", 11434),
    lmstudio: local("LM Studio", "LMSTUDIO_API_KEY", "LMSTUDIO_BASE_URL", 1234),
    huggingface: hosted("Hugging Face", "HF_TOKEN", "moonshotai/Kimi-K2.7-Code"),
    "google-vertex": hosted("Google Vertex AI", "GOOGLE_CLOUD_API_KEY", "gemini-4-argon"),
    "amazon-bedrock": hosted("Amazon Bedrock", "AWS_BEARER_TOKEN_BEDROCK", "us.anthropic.claude-opus-5-5"),
    typesafe: hosted("TypeSafe", "TYPESAFE_API_KEY"),
  }),
);

/** Providers that Pi has and reprise leaves out, with what to tell a user who names one. */
export const LEFT_OUT: ReadonlyMap<string, string> = new Map([
  ["github-copilot", "GitHub lets only its own and its partners' clients reach Copilot's models."],
  ["openai-codex", "Use your ChatGPT plan through the openai provider: reprise auth login openai"],
  ["google-ai-ultra", "Google lets only approved clients use that plan. Use the google provider with GEMINI_API_KEY."],
  ["radius", "It speaks a protocol of Pi's own."],
]);
