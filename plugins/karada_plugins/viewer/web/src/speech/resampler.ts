/**
 * The pieces of a stream, at the speakers' rate.
 *
 * A browser would resample each piece alone, and every seam would click. This carries its filter
 * from one piece to the next, so the pieces laid end to end are the whole sound resampled.
 */

const WAV_HEADER = 44;
/** Samples on each side of the filter's centre. The sound is delayed by this many. */
const HALF = 16;
const PHASES = 256;
/** Of the lower rate's highest frequency. */
const CUTOFF = 0.92;

const filters = new Map<number, Float32Array>();

/** A windowed sinc for each position between two samples. */
function filterFor(cutoff: number): Float32Array {
  const known = filters.get(cutoff);
  if (known) return known;
  const taps = new Float32Array((PHASES + 1) * 2 * HALF).map((_, index) => {
    const distance = (index % (2 * HALF)) - HALF + 1 - Math.floor(index / (2 * HALF)) / PHASES;
    const [angle, turn] = [Math.PI * distance * cutoff, (Math.PI * distance) / HALF];
    const blackman = 0.42 + 0.5 * Math.cos(turn) + 0.08 * Math.cos(2 * turn);
    return cutoff * (angle ? Math.sin(angle) / angle : 1) * blackman;
  });
  filters.set(cutoff, taps);
  return taps;
}

export class Resampler {
  private tail = new Float32Array(2 * HALF);
  /** Where the next sample to make lies in the next piece. */
  private position = 0;

  constructor(private readonly rate: number) {}

  /** Takes the next piece, a 16-bit mono WAV as the server writes it. */
  next(wav: ArrayBuffer): AudioBuffer {
    const pcm = new Int16Array(wav, WAV_HEADER);
    const step = new DataView(wav).getUint32(24, true) / this.rate;
    const taps = filterFor(CUTOFF * Math.min(1, 1 / step));
    const input = new Float32Array(2 * HALF + pcm.length);
    input.set(this.tail);
    input.set(pcm, 2 * HALF);
    const length = Math.max(1, Math.ceil((pcm.length - this.position) / step));
    const sound = new AudioBuffer({ length, sampleRate: this.rate });
    const output = sound.getChannelData(0);
    for (let index = 0; index < length; index++) {
      const at = this.position + index * step;
      const first = Math.floor(at) + 1;
      const phase = Math.round((at + 1 - first) * PHASES) * 2 * HALF;
      let sum = 0;
      for (let tap = 0; tap < 2 * HALF; tap++) {
        sum += (input[first + tap] ?? 0) * (taps[phase + tap] ?? 0);
      }
      output[index] = sum / 32768;
    }
    this.position += length * step - pcm.length;
    this.tail = input.slice(-2 * HALF);
    return sound;
  }
}
