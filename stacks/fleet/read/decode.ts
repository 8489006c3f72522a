import { closeSync, openSync, readSync } from "node:fs";
import { refusal, type KeelsonError } from "../../../constructs/core/problem";
import { LIMITS } from "./limits";

const READ_FAILURES: Record<string, [message: string, fix: string]> = {
  ENOENT: ["There is no such file.", 'Check the path, or start a project with "keelson init".'],
  EISDIR: ["This is a folder.", "Name a file in it."],
  EACCES: ["You may not read this file.", "Check its permissions."],
};

/** Reads one byte past the limit at most, so that a huge or endless file costs nothing. */
export function readBytes(file: string, limit: number = LIMITS.bytes): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const buffer = Buffer.allocUnsafe(limit + 1);
    let length = 0;
    for (let read = -1; read !== 0 && length < buffer.length; length += read) {
      read = readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    const [message, fix] = READ_FAILURES[code] ?? [`The file cannot be read (${code}).`, "Check the path."];
    throw refusal("file/unreadable", message, fix, { file });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** A file's text, from UTF-8 or UTF-16, without its byte-order mark and with `\n` ending every line. */
export function decode(content: Buffer | string, file: string): string {
  if (content.length > LIMITS.bytes) throw tooLarge(`is larger than ${LIMITS.bytes / 1024 / 1024} MiB`, file);
  const text = typeof content === "string" ? content : decodeBytes(content, file);
  return text.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
}

export function tooLarge(what: string, file: string, line?: number): KeelsonError {
  const fix = "Move shared settings into profiles, or split the fleet into several files.";
  return refusal("file/too-large", `This file ${what}, which is more than Keelson reads.`, fix, { file, line });
}

export function decodeBytes(bytes: Buffer, file: string): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line =
      encoding === "utf-8"
        ? String(bytes)
            .split("\ufffd", 1)[0]
            ?.split(/\r\n?|\n/).length
        : undefined;
    const message = `This is not valid ${encoding.toUpperCase()}, and any guess at its encoding could change its text.`;
    throw refusal("file/encoding", message, "Save the file as UTF-8.", { file, line });
  }
}

/** YAML's own rule (YAML 1.2, section 5.2): the first character is a byte-order mark or ASCII. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}
