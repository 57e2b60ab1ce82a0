import pytest

from mocara.lab import theme
from mocara.lab.viewport.take import Take
from mocara.lab.viewport.widget import Viewport
from mocara.retarget.source import SOMA
from tests.lab.viewport.looking import HAND, JOINTS
from tests.moving_figure import moving_figure


@pytest.fixture
def take():
    return Take(moving_figure(40), SOMA)


@pytest.fixture
def viewport(qtbot, take):
    widget = Viewport()
    qtbot.addWidget(widget)
    theme.apply(widget)
    widget.resize(800, 600)
    widget.set_bones({joint: name for name, joint in JOINTS.items()}, [HAND])
    widget.set_takes([take])
    widget.show()
    qtbot.waitExposed(widget)
    widget.reset_view()
    return widget
