"""The posing controls in a window of their own, and an animator's hands on them."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QWidget

from mocara.lab import theme, widgets
from mocara.lab.posing import Posing
from mocara.lab.viewport.take import Take
from mocara.lab.viewport.widget import Viewport

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier
CTRL = Qt.KeyboardModifier.ControlModifier


def drag(widget, start, *through, release=True):
    points = [point.toPoint() if isinstance(point, QPointF) else point for point in (start, *through)]
    QTest.mousePress(widget, LEFT, NONE, points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
    if release:
        QTest.mouseRelease(widget, LEFT, NONE, points[-1])


class Bench(QWidget):
    def __init__(self, qtbot, take):
        super().__init__()
        self.viewport, self.text_box = Viewport(), QLineEdit()
        self.posing = posing = Posing(self.viewport)
        self.panel, self.timeline, self.undo = posing.panel, posing.timeline, posing.undo
        self.messages, self.edit_count = [], []
        posing.message.connect(self.messages.append)
        posing.edited.connect(lambda: self.edit_count.append(1))
        posing.frame_changed.connect(posing.set_frame)  # as the Lab's clock answers
        self.timeline.setFixedHeight(220)
        self.setLayout(widgets.column(self.text_box, widgets.row(self.viewport, self.panel), self.timeline))
        theme.apply(self)
        self.resize(1100, 720)
        qtbot.addWidget(self)
        with qtbot.waitActive(self):
            self.show()
            self.activateWindow()
        posing.set_character(take.humanoid)
        self.timeline.set_beats([("walk", len(take.clip))])
        self.load(take)

    @property
    def keys(self):
        return self.posing.edits.keys

    def load(self, take, made_by=None):
        self.viewport.set_takes([Take(take.clip, take.humanoid)])
        self.posing.show_take(take, made_by)

    def at(self, frame, lane=None):
        """On the lane of that name, or else on the ruler."""
        layout = self.timeline.shown()
        labels = [each.label for each in layout.content.lanes]
        return QPoint(round(layout.frame_px(frame)), layout.lane_top_px(labels.index(lane)) + 11 if lane else 10)

    def scrub(self, frame):
        drag(self.timeline.viewport(), self.at(frame))

    def click(self, button):
        QTest.mouseClick(self.panel.bones.buttons[button] if isinstance(button, str) else button, LEFT)

    def key_pose(self, label, frame):
        self.click(label)
        self.scrub(frame)
        self.click(self.panel.key_pose)

    def type_in(self, number, text):
        number.setFocus()
        number.selectAll()
        QTest.keyClicks(number, text)
        QTest.keyClick(number, Qt.Key.Key_Return)

    def press(self, key, modifier=NONE):
        QTest.keyClick(self.focusWidget(), key, modifier)
