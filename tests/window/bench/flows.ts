const ROW = 20;
const ROWS_IN_A_COLUMN = 50;

/** Every row is a source and a chain of 19 steps. */
const SOURCES = {
  busy: 'type = "GenerateFlowFile"\nschedule.every = "700 ms"',
  idle: 'type = "GetFile"\nproperties.input_directory = "empty"',
};

/** A flow of `count` processors on a grid. In a busy one, data passes through every one of them. */
export function gridFlow(count: number, kind: keyof typeof SOURCES, more = ''): string {
  const tables = [`leat = 1\nname = "Grid of ${count}"`, more];
  const layout = ['[layout]'];
  for (let index = 0; index < count; index++) {
    const row = Math.floor(index / ROW);
    const step = index % ROW;
    const settings = step === 0 ? SOURCES[kind] : `type = "UpdateAttribute"\ndynamic.step = "${step}"`;
    tables.push(`[processors.p${index}]\n${settings}${step === ROW - 1 ? '\nterminate = ["success"]' : ''}`);
    if (step > 0) tables.push(`[connections.c${index}]\nfrom = "p${index - 1}"\non = ["success"]\nto = "p${index}"`);
    const column = Math.floor(row / ROWS_IN_A_COLUMN) * ROW + step;
    layout.push(`p${index} = [${column * 330}, ${(row % ROWS_IN_A_COLUMN) * 130}]`);
  }
  return `${[...tables, layout.join('\n')].join('\n\n')}\n`;
}

/** A source that runs only when it is told to, and a queue that nothing empties. */
export const PROBE = `
[processors.probe]
type = "GenerateFlowFile"

[processors.plug]
type = "UpdateAttribute"
terminate = ["success"]
disabled = true

[connections.probed]
from = "probe"
on = ["success"]
to = "plug"`;
