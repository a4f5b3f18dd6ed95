/** The system's clipboard. A browser's own words for a refusal name no way out. */

async function explained<T>(verb: string, access: () => Promise<T>): Promise<T> {
  try {
    return await access();
  } catch (cause) {
    const message = `Leat was not allowed to ${verb} the clipboard. Allow it for this page, click the canvas and try again.`;
    throw new Error(message, { cause });
  }
}

export const clipboard = {
  read: () => explained('read', () => navigator.clipboard.readText()),
  write: (text: string) => explained('write to', () => navigator.clipboard.writeText(text)),
};
