import { readFileSync } from 'node:fs';

/** Reads a library's WebAssembly from its package, since left alone it would fetch it. @param {string} name */
export const wasmOf = (name) => new Uint8Array(readFileSync(new URL(import.meta.resolve(name))));
