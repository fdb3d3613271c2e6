"""The steps' page, in a real browser that is offline."""

import pytest
from explained import textbook

from plaintree import C45Classifier, CARTClassifier


@pytest.mark.parametrize(("learner", "lang"), [(C45Classifier, "en"), (CARTClassifier, "ko")])
def test_formulas_are_typeset_and_the_page_fits_a_phone(visit, learner, lang):
    X, y = textbook("play-tennis")
    page = visit(learner().fit(X, y).steps(X, y, lang=lang), "html", width=380)
    above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("mn").all())
    assert above["y"] + above["height"] <= below["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
