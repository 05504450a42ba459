"""Fields that vary little on a large constant, as sound does on the pressure of the air.

Errors that are small beside such a field may swamp its variation. So it is solved more finely, and
its constant goes into the model's bias, where no product has to carry it.
"""

from dataclasses import dataclass

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.tensors import Fields, unfold

# A field is faint if it varies by less than FAINT of its size, and constant below ROUNDING.
FAINT, ROUNDING = 0.1, 1e-9


@dataclass(frozen=True, eq=False)
class Offsets:
    """Each array has one entry per field."""

    means: Floats  # of the faint and constant fields, and 0 for others
    shares: Floats  # of a faint field's size that its errors count against, and 1 for others
    constant: np.ndarray

    @staticmethod
    def of(fields: Fields, points: list[Floats]) -> "Offsets":
        values = unfold(fields(points), 0)
        means, spreads = values.mean(axis=1), values.std(axis=1)
        constant = spreads <= ROUNDING * fields.scales()
        shares = np.where(constant, 1, np.minimum(spreads / (FAINT * np.hypot(means, spreads)), 1))
        return Offsets(means * (constant | (shares < 1)), shares, constant)

    def removed(self, fields: Fields) -> Fields:
        # B-splines sum to one, so a constant is the same in every coefficient.
        tensor = ((fields.tensor.T - self.means) * ~self.constant).T
        return Fields(fields.bases, tensor, fields.scales() * self.shares)

    def restored(self, fields: Fields) -> Fields:
        return fields.holding((fields.tensor.T + self.means).T)
