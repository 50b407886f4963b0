"""Every key that a spec can hold, as one Markdown page."""

from governance_assets.pipeline.hocon.reference import reference, variants_reference
from governance_assets.pipeline.models.registry import MODELS
from governance_assets.pipeline.quality_spec import QualitySpec
from governance_assets.pipeline.source_spec import SourceSpec
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.stages.registry import STAGES
from governance_assets.quality.requirements.registry import REQUIREMENTS


def spec_reference() -> str:
    return "\n".join(
        [
            "# Spec reference\n",
            "`governance reference` generates this page from the types, plug-ins included.\n",
            reference(Spec, "A spec"),
            variants_reference(STAGES),
            variants_reference(MODELS),
            reference(SourceSpec, "A source spec"),
            reference(QualitySpec, "A quality spec"),
            variants_reference(REQUIREMENTS),
        ]
    )
