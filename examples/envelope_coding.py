"""Code each frame's spectral envelope in a few bits: one codebook for the vector, or one for each element."""

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from plots import save
from recordings import loud, parser, speakers

from edgekit.learn import prediction
from edgekit.learn.codebook import lbg

ORDER, BITS = 16, range(11)


def cepstra(samples):
    power = prediction.power_spectra(sliding_window_view(samples, 512)[::256])
    return prediction.to_cepstra(prediction.fit_predictors(power[loud(power.sum(axis=1))], ORDER)[0], ORDER)


def decibels(squared_error):
    """The RMS difference between two log spectra whose cepstra are this far apart."""
    return 10 / np.log(10) * np.sqrt(2 * squared_error)


arguments = parser(__doc__).parse_args()
training, test = (np.concatenate([cepstra(samples) for samples in part]) for part in speakers(arguments))
vector = [decibels(lbg(training, 2**bits, tolerance=1e-3).distortion(test)) for bits in BITS]

# An optimal quantiser per element and width; each bit goes to the element where it saves most in training.
books = [[lbg(column[:, None], 2**bits, tolerance=1e-3) for bits in range(7)] for column in training.T]
widths, scalar = np.zeros(ORDER, int), []
for _ in range(21):
    scalar.append(decibels(sum(books[i][widths[i]].distortion(test[:, [i]]) for i in range(ORDER))))
    errors = [[book.history[-1].distortion for book in books[i][widths[i] :][:2]] for i in range(ORDER)]
    widths[np.argmax([pair[0] - pair[-1] for pair in errors])] += 1

print("Spectral distortion on other speakers:")
for bits in BITS[2::2]:
    print(f"  {bits:2} bits a frame: vector {vector[bits]:.2f} dB, scalar {scalar[bits]:.2f} dB")
figure = Figure(figsize=(6, 4), layout="constrained")
axes = figure.subplots()
axes.plot(BITS, vector, "o-", label="vector quantiser")
axes.plot(scalar, "o-", label="scalar quantisers")
axes.set(xlabel="Bits a frame", ylabel="Spectral distortion, dB", ylim=(0, None), xticks=range(0, 21, 2))
axes.grid(alpha=0.3)
axes.legend()
save(figure, arguments.output / "envelope_coding.png")
