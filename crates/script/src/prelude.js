// Runs a user's script on one FlowFile. Text and bytes are read only if the script asks for them.
(script, properties) => (attributes, size, readText, readBytes) => {
  const logs = [];
  const log = (...parts) => void logs.push(parts.map((part) => (typeof part === 'string' ? part : JSON.stringify(part))).join(' '));
  let content;
  const flowFile = {
    attributes,
    size,
    relationship: 'success',
    get text() {
      return typeof content === 'string' ? content : readText();
    },
    set text(text) {
      content = String(text);
    },
    get json() {
      return JSON.parse(this.text);
    },
    set json(value) {
      content = JSON.stringify(value) ?? '';
    },
    get bytes() {
      return content instanceof Uint8Array ? content : readBytes();
    },
    set bytes(bytes) {
      content = Uint8Array.from(bytes);
    },
  };
  const children = [];
  const emit = ({ text, json, bytes, attributes = {}, relationship = 'success' }) => {
    const content = bytes ? Uint8Array.from(bytes) : json !== undefined ? JSON.stringify(json) : String(text ?? '');
    children.push({ content, attributes: asText(attributes), relationship });
  };
  const asText = (values) => Object.entries(values).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));

  script(Object.seal(flowFile), emit, properties, { log, info: log, warn: log, error: log });
  return { own: { content, attributes: asText(flowFile.attributes), relationship: flowFile.relationship }, children, logs };
};
