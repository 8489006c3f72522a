// Reads the user's files up to a size limit, and writes each wholly or not at all.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { refusal, type KeelsonError } from "./problem";

/**
 * The size limits of one file, and of a fleet's files together. A fleet of 1,000 clusters, each written out in full,
 * uses at most a fifth of each.
 */
export const LIMITS = {
  bytes: 4 * 1024 * 1024,
  /** Lines, keys and list entries, counted by their punctuation before parsing, which bounds the parser's memory. */
  marks: 600_000,
  depth: 64,
  /** Characters that are parsed again, for lines that only go-yaml lets stand where they do. */
  reparsed: 16 * 1024 * 1024,
  /** Values and characters once every alias is expanded. */
  values: 1_000_000,
  characters: 32 * 1024 * 1024,
  /** Profiles that one cluster is merged from. */
  profiles: 64,
  /** All values files and manifests together. */
  includedBytes: 16 * 1024 * 1024,
  /** All clusters together, each with its own copy of its profiles and files. */
  fleet: { values: 10_000_000, characters: 512 * 1024 * 1024 },
} as const;

/** The signals that ask a process to end, and let it finish or undo its writing first. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const STANDARD_INPUT = "standard input";

const READ_FAILURES: Record<string, [message: string, fix: string]> = {
  ENOENT: ["There is no such file.", 'Check the path, or start a project with "keelson init".'],
  EISDIR: ["This is a folder.", "Name a file in it."],
  EACCES: ["You may not read this file.", "Check its permissions."],
};

/** Reads one byte past the limit at most, so that a huge or endless file costs nothing. 0 is standard input. */
export function readBytes(file: string | 0, limit: number = LIMITS.bytes): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = file === 0 ? 0 : fs.openSync(file, "r");
    const buffer = Buffer.allocUnsafe(limit + 1);
    let length = 0;
    for (let read = -1; read !== 0 && length < buffer.length; length += read) {
      read = fs.readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    const [message, fix] = READ_FAILURES[code] ?? [`The file cannot be read (${code}).`, "Check the path."];
    throw refusal("file/unreadable", message, fix, { file: file || STANDARD_INPUT });
  } finally {
    if (descriptor) fs.closeSync(descriptor);
  }
}

/** Reads a path from the command line, where `-` is standard input. */
export function readInput(path: string, limit?: number): Buffer {
  return readBytes(path === "-" ? 0 : path, limit);
}

export function nameOfInput(path: string): string {
  return path === "-" ? STANDARD_INPUT : path;
}

/** A file's text, from UTF-8 or UTF-16, without its byte-order mark and with `\n` ending every line. */
export function decode(content: Buffer | string, file: string): string {
  if (content.length > LIMITS.bytes) throw tooLarge(`is larger than ${LIMITS.bytes / 1024 / 1024} MiB`, file);
  const text = typeof content === "string" ? content : decodeBytes(content, file);
  return text.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
}

export function tooLarge(what: string, file: string, line?: number): KeelsonError {
  const fix = "Move shared settings into profiles, or make several fleets of it.";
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

/** Writes a new file, wholly or not at all. It gives false, and writes nothing, if the name is taken. */
export function createFile(file: string, content: string | Buffer, mode?: number): boolean {
  fs.mkdirSync(dirname(file), { recursive: true });
  try {
    fs.writeFileSync(file, content, { flag: "wx", flush: true, mode });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    fs.rmSync(file, { force: true });
    throw error;
  }
}

/** Writes a file wholly or not at all, and keeps its mode, its owner and a link to it. */
export function replaceFile(file: string, content: string | Buffer): void {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  const scratch = `${target}.${crypto.randomUUID()}`;
  try {
    const old = fs.statSync(target, { throwIfNoEntry: false });
    if (old) fs.accessSync(target, fs.constants.W_OK);
    createFile(scratch, content, old?.mode);
    if (old) fs.chmodSync(scratch, old.mode);
    if (old && process.getuid?.() === 0) fs.chownSync(scratch, old.uid, old.gid);
    fs.renameSync(scratch, target);
  } catch (error) {
    if (fs.existsSync(scratch)) fs.rmSync(scratch);
    const message = `This file cannot be written (${(error as NodeJS.ErrnoException).code}), and is as it was.`;
    throw refusal("file/unwritable", message, "Check its permissions, and the free space on its disk.", { file });
  }
}

/** Runs work in a temporary folder, which is gone afterwards. */
export function inScratchFolder<Result>(purpose: string, work: (folder: string) => Result): Result {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), `keelson-${purpose}-`)));
  try {
    return work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
