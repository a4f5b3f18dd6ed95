/** Help and messages, in which backticks mark code. Nothing else in them has any meaning. */
export function Prose({ children }: { children: string }) {
  return children.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}
