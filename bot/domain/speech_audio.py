from dataclasses import dataclass

HEARING_RATE = 16_000  # what recognisers and speech detectors take
SAMPLE_BYTES = 2


@dataclass(frozen=True, repr=False)
class Audio:
    """Mono sound as little-endian 16-bit samples. It lives in memory alone."""

    samples: bytes
    rate: int = HEARING_RATE

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_BYTES / self.rate
