export { decodeBytes, readBytes } from "../../../constructs/core/files";
