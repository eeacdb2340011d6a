import { escapeText } from '../text/escape.js';

export function warn(text: string): void {
  console.error(`dnsguard: warning: ${escapeText(text)}`);
}
