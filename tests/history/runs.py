"""A history that is fed one record at a time."""

import functools
from dataclasses import replace

from interturn.core.findings.measurement import Measurement
from interturn.history import CONTINUOUS, Entry, Follower, Mark
from tests.fleet import loggers
from tests.fleet.loggers import MOTOR, minute

point = functools.cache(loggers.point)


class Run:
    def __init__(self, motor=MOTOR, **rules):
        self.follower = Follower(motor, rules=replace(CONTINUOUS, **rules))

    def take(self, at, **checks):
        entry = Entry(minute(self.watch.records), at and Measurement(points=(at,)), checks=checks)
        self.last = self.follower.take(entry)
        return self

    def feed(self, count, short_pct=0.0, **conditions):
        for _ in range(count):
            self.take(point(short_pct, seed=self.watch.records % 7, **conditions))
        return self

    def mark(self, action):
        self.follower.apply(Mark(minute(self.watch.records - 0.5), action))
        return self

    @property
    def watch(self):
        return self.follower.memory

    def episodes(self, kind="motor"):
        return [episode for episode in self.follower.episodes if episode.kind == kind]
