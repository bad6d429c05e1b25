"""What a lab is made of. A lab's module imports everything it needs from here.

lab, questions, exercises     what an author declares
trial, plain_data, stalls     one run of a check, the data that it exchanges, and pauses of the machine
servers, hosting              a learner's server as a check sees it, and as their kernel runs it
probes, routes, stub_server   what many checks share
evidence, outcomes            what a reveal observed, and how a prediction or exercise turned out
catalog, editions, answers    find the labs, build their learner and solved editions, and read answer files
"""

from labkit.course.exercises import Exercise
from labkit.course.lab import Lab
from labkit.course.questions import Choice, Fields, Number, Option, Order, Other, Question, Sentence, Several
from labkit.course.servers import Serve, Server
from labkit.course.trial import AnswerRaised, Trial

__all__ = [
    "AnswerRaised", "Choice", "Exercise", "Fields", "Lab", "Number", "Option", "Order", "Other",
    "Question", "Sentence", "Serve", "Server", "Several", "Trial",
]  # fmt: skip
