"""The closed word lists that the rules consult."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words(
    """a an the this that these those some any each every all both either neither no none another
    such its their our his her my your it they we he she i you them us one ones other others own
    many much several various certain only also just very quite so too following above below
    former latter respective aforementioned something anything everything nothing itself
    themselves etc e.g. i.e. two three four five six seven eight nine ten"""
)
FUNCTION_WORDS = STOP_WORDS | _words(
    """am is are was were be been being has have had having do does did will would can could may
    might of in on at to for from by with as into and or but than which who what when where"""
)
NEGATIONS = _words("not n't n’t never no neither nor hardly rarely seldom")
CONDITIONS = _words("if unless whether when whenever where")
DOUBTS = NEGATIONS | _words(
    "doubt doubtful deny denies denied refute refutes refuted unlikely false fail fails failed"
)
AUXILIARIES = _words("am is are was were be been being has have had having do does did")
IDLE_ADVERBS = _words(
    """also then thus therefore hence first further furthermore however still now simply just
    finally instead actually already indeed really"""
)

# After a noun these are often no verb of its own: "the test set for", "sorted words based on".
FALSE_PARTICIPLES = _words("based compared followed given set")

# "Most of the tasks" and "a number of tasks" are about tasks, but "the number of tasks" is not.
QUANTITIES = _words("all any both each many most none one several some")
INDEFINITE_QUANTITIES = _words("amount couple lot number range series set variety")
# With one of these, a bare noun stands for something named in another sentence.
BACK_REFERENCES = _words("this that these those such its their another other")
# Trimming these from an entity would turn its meaning round.
SCARCITIES = _words("few little")

# Alone, these point at a part of the paper, or need a number or an idiom to mean anything.
EMPTY_NOUNS = _words(
    """table tables figure figures fig section sections equation equations eq appendix paper
    column columns row rows line lines example examples case cases way ways thing things fact
    part parts step steps reason reasons idea goal aim purpose point points issue details detail
    order terms respect addition account use place advantage work works role difference sense
    number numbers time times seconds minutes hours days weeks months years percent epochs
    iterations total average practice general particular turn parallel top"""
)

# What a paper's text reads as two words when a line ends at the hyphen between them.
COMPOUND_ENDS = _words(
    """art aware based dependent driven free grained gram grams induced level like mediated of
    scale specific speech term the trained wise"""
)
# After one of these, a capital letter with a full stop ended a sentence and was no initial.
SENTENCE_OPENERS = _words(
    """A An The This These Those That It Its They Their There We Our In On For As At By To If When
    While Since After Although However Thus Therefore Hence Then Here Both Each All Moreover"""
)
