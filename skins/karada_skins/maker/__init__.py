"""Makes Kara, an axolotl in a hoodie and rain boots: `python -m karada_skins.maker`.

The model is `skeleton`, `body`, `head`, `face` and `props`, built from `surfaces`, coloured from
`palette` and written by `vrm`. The motion is `clips` and `gestures`, acted out from the `stance`
in a `take`, turned into bone rotations by `posing` and written by `vrma`.

Lengths are in metres and angles in degrees. Kara faces +z, with +y up and +x to her left.
"""
