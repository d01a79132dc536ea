import { GoogleAuth } from "google-auth-library";
import { messageOf } from "../../events/common/errors.ts";
import type { Environment } from "../http/dispatchers.ts";
import { CredentialError } from "../wire/failure.ts";

/** Each keeps its token until that expires. */
const logins = new Map<string, GoogleAuth>();

/** The headers for Application Default Credentials, and the project that they name. */
export async function googleLogin(env: Environment): Promise<{ headers: Record<string, string>; project?: string }> {
  const keyFilename = env.GOOGLE_APPLICATION_CREDENTIALS || undefined;
  const projectId = env.GOOGLE_CLOUD_PROJECT || env.GCLOUD_PROJECT || undefined;
  const key = `${keyFilename} ${projectId}`;
  const auth =
    logins.get(key) ??
    new GoogleAuth({ keyFilename, projectId, scopes: "https://www.googleapis.com/auth/cloud-platform" });
  logins.set(key, auth);
  try {
    const client = await auth.getClient();
    const headers = Object.fromEntries(await client.getRequestHeaders());
    return { headers, project: projectId ?? (await auth.getProjectId().catch(() => client.quotaProjectId)) };
  } catch (error) {
    // The next attempt reads the files again, as the user may have signed in by then.
    logins.delete(key);
    throw new CredentialError(
      `No Google Cloud credentials (${messageOf(error)}). Run "gcloud auth application-default login", or set GOOGLE_CLOUD_API_KEY.`,
    );
  }
}
