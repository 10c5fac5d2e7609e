"""The ways in which a simulated judge departs from its own cost."""

from hpl_ros.common.schema import Field, Schema


class JudgeNoise(Schema):
    """These are also settings of a study. The defaults make a perfect judge."""

    accuracy: float = Field(
        default=1.0, ge=0, le=1, description="chance of a true answer; inverted below 0.5"
    )
    noise: float = Field(
        default=0.0, ge=0, le=1, description="standard deviation of each cost, as a share of it"
    )
    jnd: float = Field(
        default=0.0, ge=0, description="share by which costs must differ not to seem a tie"
    )
    sight: float = Field(
        default=0.0, ge=0, description="share by which some signal must differ to be seen at all"
    )
    hints: float = Field(default=0.0, ge=0, le=1, description="chance of a hint with an answer")
    ties: float = Field(default=0.0, ge=0, le=1, description="chance of a tie whatever is shown")
    skips: float = Field(default=0.0, ge=0, le=1, description="chance of a skip")
    bias: float = Field(
        default=0.0, ge=-1, le=1, description="chance of picking A regardless; B if negative"
    )
    fatigue: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="share of its accuracy above 0.5 that is lost with each pair",
    )

    def accuracy_at(self, number: int) -> float:
        """Return the chance of a true answer to the pair with this number, the first being 1."""
        return 0.5 + (self.accuracy - 0.5) * (1 - self.fatigue) ** max(number - 1, 0)
