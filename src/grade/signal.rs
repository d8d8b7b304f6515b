//! What the checks can observe about an answer. A signal is a fact; what follows from it is for `judge` to say.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    // How the answer was read.
    EmptyAnswer,
    GuessedPlace,
    SeveralReadings,
    UnplacedCode,
    UnreadChange,
    NothingPlaced,
    ChangesOtherFiles,

    // Its words, an agent's files, and recall.
    HasConcepts,
    LacksConcept,
    NoForbiddenClaim,
    DeniedClaim,
    ForbiddenClaim,
    KeepsFiles,
    ChangesKeptFile,
    Recalled,
    NotRecalled,

    // The compiler, or the parser in its place.
    Builds,
    NoCode,
    BuildError,
    PossibleBuildError,
    NoCompiler,

    // The tests.
    PassesTests,
    FailsTests,
    TestsCannotRun,
    UnguardedChange,
    ChangeUndone,
    WrittenTestDoesNotBuild,

    // Its edit beside the real fix.
    SameEdit,
    SimilarEdit,
    Unchanged,
    LooksUnchanged,
    DeletesBody,
    UndefinedCall,
    UnknownName,
    LacksImport,
    LacksOtherChange,
    PartOfFix,
    FixAndMore,
    OtherWording,
    OtherOrder,
    OtherOperand,
    OtherOperator,
    EditElsewhere,
    UnrelatedEdit,
    OtherEdit,
    SharesLittle,
    LargerEdit,
    SmallerEdit,
    DeletesOtherCode,

    // A run of C beside the bug and the real fix.
    RunsAsFix,
    RunsAsFixMostly,
    RunAvoidsBug,
    RunDiffers,
    RunBreaksOtherInput,
    RunMayKeepBug,
    RunKeepsBug,
    RunFaults,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub signal: Signal,
    /// One sentence, without its full stop.
    pub reason: String,
    /// More lines, such as the compiler's messages.
    pub detail: Vec<String>,
}

impl Signal {
    pub fn because(self, reason: impl Into<String>) -> Observation {
        Observation { signal: self, reason: reason.into(), detail: Vec::new() }
    }
}

impl Observation {
    pub fn with_detail(self, detail: Vec<String>) -> Self {
        Self { detail, ..self }
    }
}
