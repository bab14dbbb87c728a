/** The sounds that the mouth shows: VRM's vowels, and the consonants of Oculus's visemes. */

export const VOWELS = ["aa", "ih", "ou", "ee", "oh"] as const;

/**
 * Those that need the lips come first. `shown` is the weight of a consonant's own shape, where the
 * model has one. `narrows` is how much of the vowels around it gives way, on any model: all for the
 * lips, and little for the tongue, which leaves the lips to its neighbours.
 */
export const CONSONANTS = [
  { name: "PP", shown: 1, narrows: 1 },
  { name: "FF", shown: 1, narrows: 0.9 },
  { name: "TH", shown: 0.8, narrows: 0.4 },
  { name: "CH", shown: 0.8, narrows: 0.4 },
  { name: "SS", shown: 0.7, narrows: 0.3 },
  { name: "RR", shown: 0.6, narrows: 0.2 },
  { name: "DD", shown: 0.6, narrows: 0.2 },
  { name: "nn", shown: 0.6, narrows: 0.2 },
  { name: "kk", shown: 0.5, narrows: 0.15 },
] as const;

export type Sound = (typeof VOWELS)[number] | (typeof CONSONANTS)[number]["name"];
/** Weights from 0 to 1. */
export type Sounds = Partial<Record<Sound, number>>;
