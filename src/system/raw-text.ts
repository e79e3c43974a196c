// A variable can hold bytes that are not UTF-8, which Node replaces. To reach a child as they were, such bytes travel
// in a string as the lone surrogates U+DC80 to U+DCFF, as they do in Python.
import { libc } from './libc.js';

const getenv = libc('uintptr_t getenv(const char *name)');
const strlen = libc('size_t strlen(uintptr_t text)');
const memcpy = libc('uintptr_t memcpy(void *to, uintptr_t from, size_t length)');

const ESCAPE = 0xdc00;

export function rawVariable(name: string): string {
  const address = getenv(name);
  const bytes = Buffer.alloc(strlen(address));
  memcpy(bytes, address, bytes.length);
  return bytes.toString('latin1').replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
}

export const rawBytes = (text: string): Buffer =>
  text.isWellFormed()
    ? Buffer.from(text)
    : Buffer.concat([...text].map((unit) => (unit.isWellFormed() ? Buffer.from(unit) : Buffer.of(unit.charCodeAt(0)))));
