/** Replaces each `{key}` for which there is a value. Other braces stay, so that an annotation can hold JSON. */
export function fillPlaceholders(text: string, values: Readonly<Record<string, string>>): string {
  return text.replace(/\{(\w+)\}/g, (written, key: string) =>
    Object.hasOwn(values, key) ? (values[key] ?? '') : written,
  );
}
