/** Lights that suit both toon and physically based materials. */

import {
  type Camera,
  DataTexture,
  DirectionalLight,
  EquirectangularReflectionMapping,
  HemisphereLight,
  type Scene,
} from "three";

/** A colour, a strength, and where it shines from as the camera sees it. */
type Lamp = [colour: number, strength: number, x: number, y: number, z: number];

interface Preset {
  key: Lamp;
  rim?: Lamp;
  /** The light from all around: its colour from above and from below, and its strength. */
  fill: [above: number, below: number, strength: number];
}

// Toon materials show their painted colours under strengths that sum to 1.
const PRESETS = {
  studio: { key: [0xfff8f0, 0.68, 0.5, 0.7, 1.2], fill: [0xffffff, 0xc9c2d8, 0.36] },
  soft: { key: [0xffffff, 0.3, 0.1, 0.3, 1.2], fill: [0xffffff, 0xf4ecf0, 0.72] },
  warm: {
    key: [0xffdfbc, 0.74, 1, 0.35, 0.9],
    rim: [0xff9a50, 0.3, -1, 0.4, -0.8],
    fill: [0xffe8d8, 0xc0a0c0, 0.32],
  },
  night: {
    key: [0xa8c4ff, 0.56, -0.6, 0.7, 1],
    rim: [0xc8dcff, 0.3, 1, 0.5, -0.8],
    fill: [0x8c9cf0, 0x484880, 0.26],
  },
  dramatic: {
    key: [0xfff0dc, 0.9, 1.2, 0.8, 0.5],
    rim: [0xb0c8ff, 0.3, -1, 0.3, -1],
    fill: [0xc0c8f0, 0x504860, 0.13],
  },
  neon: {
    key: [0xff78d0, 0.62, 1, 0.3, 0.6],
    rim: [0x40d8ff, 0.62, -1, 0.3, 0.35],
    fill: [0xc0b0ff, 0x605090, 0.26],
  },
} satisfies Record<string, Preset>;

export type LightName = keyof typeof PRESETS;
export const LIGHT_NAMES = Object.keys(PRESETS) as LightName[];

export function asLight(name: unknown): LightName | undefined {
  return LIGHT_NAMES.find((each) => each === String(name).trim().toLowerCase());
}

/** A plain sky, brighter above. Toon materials ignore it; without it skin is dull and metal black. */
function sky(): DataTexture {
  const [width, height] = [64, 32];
  const pixels = new Uint8Array(width * height * 4);
  for (let row = 0; row < height; row++) {
    pixels.fill(70 + (130 * row) / height, row * width * 4, (row + 1) * width * 4);
  }
  const texture = new DataTexture(pixels, width, height);
  texture.mapping = EquirectangularReflectionMapping;
  texture.needsUpdate = true;
  return texture;
}

function aim(light: DirectionalLight, lamp: Lamp | undefined): void {
  light.visible = lamp !== undefined;
  if (!lamp) return;
  const [colour, strength, x, y, z] = lamp;
  light.color.set(colour);
  light.intensity = strength * Math.PI;
  light.position.set(x, y, z);
}

export class Lights {
  private readonly key = new DirectionalLight();
  private readonly rim = new DirectionalLight();
  private readonly fill = new HemisphereLight();

  constructor(
    private readonly scene: Scene,
    camera: Camera,
  ) {
    // They go round with the camera, so that the figure is lit alike from every side.
    camera.add(this.key, this.key.target, this.rim, this.rim.target);
    scene.add(camera, this.fill);
    scene.environment = sky();
    this.use(undefined);
  }

  use(name: string | undefined): void {
    const { key, rim, fill }: Preset = PRESETS[asLight(name) ?? "studio"];
    const [above, below, strength] = fill;
    aim(this.key, key);
    aim(this.rim, rim);
    this.fill.color.set(above);
    this.fill.groundColor.set(below);
    this.fill.intensity = strength * Math.PI;
    this.scene.environmentIntensity = Math.min(0.55, 1.53 * strength);
  }
}
