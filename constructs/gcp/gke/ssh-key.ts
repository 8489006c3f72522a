import * as z from "zod";
import { validated, text, type Issue } from "../../core/fields";
import { resourceLabelValue } from "../fields";

/** The VM label that holds the name of a pool's key. */
export const SSH_KEY_LABEL = "ssh-key";

const PUBLIC_KEY = /^((?:ssh|ecdsa|sk)-[\w@.-]+) ([A-Za-z0-9+/]+={0,2})( [^\r\n]*)?$/;
const FIX = 'Give the one line of the ".pub" file, such as "ssh-ed25519 AAAA…".';

// No message quotes the value, which may be a private key.
function publicKeyIssue(value: string): Issue | undefined {
  if (value.includes("PRIVATE KEY")) return { message: "This is a private key, which every VM would show.", fix: FIX };
  const [, type, body = ""] = PUBLIC_KEY.exec(value.trim()) ?? [];
  if (type === undefined) return { message: "This is not an OpenSSH public key.", fix: FIX };
  return isWhole(type, Buffer.from(body, "base64"))
    ? undefined
    : { message: "This public key is cut short or damaged, so nobody could log in with it.", fix: FIX };
}

/** A key is a run of fields, each after its length, and the first repeats the key's type. */
function isWhole(type: string, key: Buffer): boolean {
  let fields = 0;
  let end = 0;
  for (; end + 4 <= key.length; fields++) end += 4 + key.readUInt32BE(end);
  return fields > 1 && end === key.length && key.toString("latin1", 4, 4 + type.length) === type;
}

export const sshKeySchema = z.strictObject({
  /** The key's name. It goes into the VM label `ssh-key`, where inventory tools can read it. */
  name: resourceLabelValue,
  /** The Linux user who logs in with the key. */
  user: text(
    /^[A-Za-z0-9_][A-Za-z0-9._-]{0,31}$/,
    "a Linux user's name",
    'Use up to 32 letters, digits, ".", "_" and "-".',
  ),
  /** The public key, as one line. It goes into VM metadata, so changing it replaces the pool. */
  publicKey: validated(z.string(), publicKeyIssue),
});
