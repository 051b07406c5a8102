// Places nodes by forces: all repel, linked ones attract, and a weak pull keeps islands near the middle.
// Nothing is random, so the same answer always gives the same picture.

const STEPS = 300;
const SPACING = 80;
const GRAVITY = 0.12;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

// Repulsion fades fast with distance, so that islands lie close together.
const repulsion = (distance) => (1.5 * SPACING ** 3) / distance ** 2;
const attraction = (distance) => -(distance ** 2) / SPACING / 2;

/** Gives each node `x` and `y`. A link has the nodes `start` and `end`. `aspect` is width over height. */
export function layOut(nodes, links, aspect) {
  for (const [i, node] of nodes.entries()) {
    node.x = SPACING * Math.sqrt(i) * Math.cos(i * GOLDEN_ANGLE);
    node.y = SPACING * Math.sqrt(i) * Math.sin(i * GOLDEN_ANGLE);
  }
  for (let step = STEPS; step > 0; step--) {
    for (const node of nodes) [node.pushX, node.pushY] = [-GRAVITY * node.x, -GRAVITY * node.y * aspect];
    for (const [i, one] of nodes.entries()) {
      for (let j = 0; j < i; j++) push(one, nodes[j], repulsion);
    }
    for (const { start, end } of links) push(start, end, attraction);
    const reach = (SPACING * step) / STEPS / 2; // Moves shrink, so that the picture settles.
    for (const node of nodes) {
      const share = Math.min(0.2, reach / Math.hypot(node.pushX, node.pushY));
      node.x += node.pushX * share;
      node.y += node.pushY * share;
    }
  }
}

function push(one, other, force) {
  const [x, y] = [one.x - other.x, one.y - other.y];
  const distance = Math.sqrt(x * x + y * y) || 1;
  const share = force(distance) / distance;
  one.pushX += x * share;
  one.pushY += y * share;
  other.pushX -= x * share;
  other.pushY -= y * share;
}
