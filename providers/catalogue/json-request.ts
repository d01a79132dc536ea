import { messageOf, UserError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import type { Access } from "../contract.ts";
import { readText, send } from "../http/transport.ts";
import { withoutSecrets } from "./model.ts";

const MAX_REPLY_BYTES = 64 * 1024 * 1024;

/** A reply whose status is not a success. */
export class StatusError extends UserError {
  readonly status: number;

  constructor(url: string, status: number, body: string) {
    const said = plainText(body).replace(/\s+/g, " ").trim().slice(0, 400);
    super(`${withoutSecrets(url)} answered with status ${status}${said ? `: ${said}` : ""}`);
    this.status = status;
  }
}

export interface JsonRequest extends Pick<Access, "env" | "apiKey" | "headers"> {
  /** Makes the request a POST: of a form if it is `URLSearchParams`, else of JSON. */
  body?: object;
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** One exchange of JSON, outside a model's stream. A redirect is a failure, so a key stays with its host. */
export async function requestJson<Reply>(url: string, request: JsonRequest): Promise<Reply> {
  const { body, env, apiKey, timeoutMs = 30_000 } = request;
  const isForm = body instanceof URLSearchParams;
  const headers = {
    accept: "application/json",
    ...(body && { "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json" }),
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    ...request.headers,
  };
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = request.signal ? AbortSignal.any([request.signal, deadline]) : deadline;
  const payload = body && Buffer.from(isForm ? body.toString() : JSON.stringify(body));
  let status: number;
  let text: string;
  try {
    const response = await send({ url, method: body ? "POST" : "GET", headers, body: payload, env, signal });
    status = response.status;
    text = await readText(response, MAX_REPLY_BYTES);
  } catch (error) {
    request.signal?.throwIfAborted();
    const cause = deadline.aborted ? `no answer in ${timeoutMs / 1000} s` : messageOf(error);
    throw new UserError(`Cannot reach ${withoutSecrets(url)}: ${cause}`);
  }
  if (status < 200 || status > 299) throw new StatusError(url, status, text);
  try {
    return JSON.parse(text) ?? ({} as Reply);
  } catch {
    throw new UserError(`${withoutSecrets(url)} did not answer with JSON.`);
  }
}
