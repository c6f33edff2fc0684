// One colour for each label value, wherever it is drawn.

export type Colours = Readonly<Record<string, string>>;

const [ORANGE, BLUE, SKY, GREEN, RED, PINK] = ["#E69F00", "#0072B2", "#56B4E9", "#009E73", "#D62728", "#CC79A7"];
const [PURPLE, BROWN, GREY, OLIVE, MINT, WINE] = ["#9467BD", "#8C564B", "#7F7F7F", "#BCBD22", "#7FCDBB", "#882255"];

export const CLASSES = {
  ready: ORANGE,
  limit: PURPLE,
  unavailable: BROWN,
  held: GREY,
  dependency: BLUE,
  begin_time: SKY,
  throttled: GREEN,
  never: RED,
  unknown: PINK,
} satisfies Colours;

export const RESOURCE_STATES = { allocated: BLUE, idle: GREEN, unavailable: BROWN } satisfies Colours;

export const NODE_STATES = {
  allocated: BLUE,
  mixed: SKY,
  idle: GREEN,
  planned: MINT,
  reserved: OLIVE,
  maintenance: PURPLE,
  draining: ORANGE,
  drained: BROWN,
  down: RED,
  not_responding: WINE,
  powered_down: GREY,
  unknown: PINK,
} satisfies Colours;

export const END_STATES = {
  completed: GREEN,
  failed: RED,
  cancelled: GREY,
  timeout: ORANGE,
  out_of_memory: PURPLE,
  node_fail: WINE,
  preempted: SKY,
  requeued: BLUE,
} satisfies Colours;
