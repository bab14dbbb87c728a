/** The disc that the figure stands on in the studio, lit in the colour of its state. */

import { CircleGeometry, Color, Mesh, ShaderMaterial, Vector2, Vector3 } from "three";
import type { Viewer } from "../viewer";

const RADIUS_IN_HEIGHTS = 0.62;

const vertexShader = `
  varying vec2 at;
  void main() {
    at = position.xz;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

const fragmentShader = `
  uniform vec3 tint;
  uniform vec2 feet[2];
  varying vec2 at;
  float ring(float radius, float width) {
    return 1.0 - smoothstep(0.0, width + fwidth(length(at)), abs(length(at) - radius));
  }
  float shade(vec2 from, float size) {
    return exp(-dot(at - from, at - from) / (size * size));
  }
  void main() {
    // Antialiasing samples just outside the mesh, where r passes 1 and pow() is undefined.
    float r = length(at);
    float disc = 1.0 - smoothstep(0.62, 0.62 + fwidth(r), r);
    float glow = disc * (0.2 + 0.3 * r * r) + 0.2 * pow(max(1.0 - r, 0.0), 1.5) + 0.75 * ring(0.62, 0.004)
      + 0.14 * ring(0.8, 0.002);
    float dark = min(0.75, 0.4 * shade((feet[0] + feet[1]) / 2.0, 0.36)
      + 0.4 * (shade(feet[0], 0.15) + shade(feet[1], 0.15)));
    glow = min(glow, 1.0) * (1.0 - dark);
    gl_FragColor = vec4(tint * glow / max(glow + dark, 0.001), glow + dark);
  }`;

/** Returns the colour to set for it. */
export function addPodium({ stage, events }: Viewer): Color {
  const wanted = new Color();
  const tint = new Color();
  const feet = [new Vector2(), new Vector2()] as const;
  const uniforms = { tint: { value: tint }, feet: { value: feet } };
  const podium = new Mesh(
    new CircleGeometry(0.999, 48).rotateX(-Math.PI / 2),
    new ShaderMaterial({
      uniforms,
      vertexShader,
      fragmentShader,
      transparent: true,
      depthWrite: false,
    }),
  );
  podium.renderOrder = -100;
  stage.scene.add(podium);

  const foot = new Vector3();
  events.on("frame", ({ elapsed }) => {
    if (!stage.figure) return;
    const radius = RADIUS_IN_HEIGHTS * stage.figure.bounds.max.y;
    podium.scale.setScalar(radius);
    podium.position.y = -0.004 * radius;
    tint.lerp(wanted, 1 - Math.exp(-5 * elapsed));
    stage.figure.skeleton.locate("leftFoot", foot);
    feet[0].set(foot.x, foot.z).divideScalar(radius);
    stage.figure.skeleton.locate("rightFoot", foot);
    feet[1].set(foot.x, foot.z).divideScalar(radius);
  });
  return wanted;
}
