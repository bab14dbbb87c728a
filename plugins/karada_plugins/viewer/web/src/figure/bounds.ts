/** Measures a figure without the stray geometry that exporters leave far from it. */

import { Box3, Mesh, type Object3D, Vector3 } from "three";
import type { Nodes } from "../rig/bones";

/** In skeleton heights: an empty stretch that ends the figure, and how far aside it may reach. */
const GAP = { above: 0.25, below: 0.05 };
const REACH = 3;

interface Piece {
  low: number;
  high: number;
}

/** How far up from `edge` the pieces go before there is a gap. */
function extend(edge: number, pieces: Piece[], gap: number): number {
  let reached = edge;
  for (const { low, high } of pieces.sort((a, b) => a.low - b.low)) {
    if (low > reached + gap) break;
    reached = Math.max(reached, high);
  }
  return reached;
}

/** The box around what is drawn at the skeleton, and above and below it up to the first gap. */
export function measure(root: Object3D, nodes: Nodes): Box3 {
  root.updateMatrixWorld(true);
  const joints = [...nodes.values()].map((node) => node.getWorldPosition(new Vector3()));
  const skeleton = new Box3().setFromPoints(joints);
  const height = skeleton.max.y - skeleton.min.y;
  const near = (point: Vector3) => skeleton.distanceToPoint(point) <= REACH * height;

  const meshes: Vector3[][] = [];
  const [above, below]: [Piece[], Piece[]] = [[], []];
  root.traverse((mesh) => {
    if (!(mesh instanceof Mesh)) return;
    const { index, attributes } = mesh.geometry;
    const points = Array.from({ length: attributes.position?.count ?? 0 }, (_, vertex) =>
      mesh.getVertexPosition(vertex, new Vector3()).applyMatrix4(mesh.matrixWorld),
    );
    meshes.push(points);
    const heightAt = (corner: number) => {
      const point = points[index ? index.getX(corner) : corner];
      return point && near(point) ? point.y : Number.NaN;
    };
    for (let corner = 0; corner + 2 < (index?.count ?? points.length); corner += 3) {
      const [a, b, c] = [heightAt(corner), heightAt(corner + 1), heightAt(corner + 2)];
      const [low, high] = [Math.min(a, b, c), Math.max(a, b, c)];
      if (high > skeleton.max.y) above.push({ low, high });
      if (low < skeleton.min.y) below.push({ low: -high, high: -low });
    }
  });

  const top = extend(skeleton.max.y, above, GAP.above * height);
  const bottom = -extend(-skeleton.min.y, below, GAP.below * height);
  const box = new Box3();
  for (const points of meshes) {
    for (const point of points) {
      if (point.y >= bottom && point.y <= top && near(point)) box.expandByPoint(point);
    }
  }
  // A skeleton that is nowhere near its flesh tells nothing of what is stray.
  return box.max.y - box.min.y > height / 4 ? box : new Box3().setFromObject(root, true);
}
