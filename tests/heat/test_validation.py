import pytest

from validation import exact
from validation.studies import STUDIES


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_every_bar_is_met(study, here):
    findings = list(study(here))
    assert any(finding.most for finding in findings)
    assert [finding for finding in findings if not finding.passed] == []


def test_the_series_for_t3_has_the_known_value():
    assert exact.nafems_t3() == pytest.approx(36.6031, abs=5e-5)
