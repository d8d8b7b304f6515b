//! One HTML page that opens offline.
//!
//! The page is written here as plain tables, and maud escapes every text that goes into it. What a click shows is JSON
//! inside the page, which `page.js` parses only when asked, so that ten thousand answers open quickly. Which runs are
//! ranked, and every sentence that names a winner, come from `compare/`, so the page cannot be surer than `diff`.

mod breakdowns;
mod chart;
mod details;
pub mod export;
mod history;
mod leaderboard;
mod matrix;
mod recall;
mod suite_quality;

use std::collections::BTreeSet;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::compare::figures::counted;
use crate::compare::{Entrant, Placed, Ranking, Role, Score};
use crate::grade::Tools;
use crate::suite::cases::catalog::{Catalog, CatalogEntry};
use crate::suite::results::answers::Run;
use crate::suite::results::label::RunName;
use crate::suite::results::{CaseKind, Results, Row};
use crate::text::harmless;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// One run of a label.
pub struct ReportedRun {
    pub name: RunName,
    pub results: Results,
    pub run: Run,
    pub cutoff: Option<String>,
    /// If not, it appears only in its label's history.
    pub is_shown: bool,
}

/// A case that the page has a row for.
struct ReportedCase<'a> {
    id: &'a str,
    /// The id, or a stand-in where that would give code away.
    title: String,
    listed: Option<&'a CatalogEntry>,
    kind: CaseKind,
    tags: Vec<String>,
    /// If the suite has several. It too has a stand-in where it would give the project away.
    repo: Option<String>,
}

pub struct Report<'a> {
    catalog: &'a Catalog,
    runs: &'a [ReportedRun],
    ranking: Ranking<'a>,
    cases: Vec<ReportedCase<'a>>,
    shows_code: bool,
    /// How a command on this suite starts.
    program: &'a str,
}

fn score_on<'a>(run: &Placed, cases: impl IntoIterator<Item = &'a ReportedCase<'a>>) -> Score {
    Score::of(cases.into_iter().map(|case| run.scored.rows_of(case.id)))
}

/// A sentence whose commands stand between backticks.
fn with_code(sentence: &str) -> Markup {
    html! { @for (index, part) in sentence.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

impl ReportedCase<'_> {
    fn rows<'a>(&self, run: &Placed<'a>) -> &'a [Row] {
        run.results.rows_of(self.id)
    }

    /// The address of the dialog for a run's answer, beside that of an `earlier` run if there is one.
    fn link(&self, run: &str, earlier: Option<&str>) -> String {
        let pairs = [("case", &*self.title), ("run", run)].into_iter().chain(earlier.map(|name| ("against", name)));
        format!("#{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    }
}

impl<'a> Report<'a> {
    pub fn new(catalog: &'a Catalog, runs: &'a [ReportedRun], shows_code: bool, program: &'a str) -> Self {
        let entrant = |run: &'a ReportedRun| Entrant {
            name: run.name.to_string(),
            results: &run.results,
            competes: run.is_shown,
        };
        let ranking = Ranking::new(runs.iter().map(entrant).collect(), |id| catalog.get(id).is_some());
        let rows = runs.iter().filter(|run| run.is_shown).flat_map(|run| &run.results.rows);
        let ids: BTreeSet<(CaseKind, &str)> = rows
            .filter(|row| !ranking.deleted.contains(&*row.case))
            .map(|row| (row.kind(), row.case.as_str()))
            .collect();
        let repos: BTreeSet<&str> = catalog.all().filter_map(|listed| listed.spec.repo()).collect();
        let case = |(index, (kind, id)): (usize, (CaseKind, &'a str))| {
            let listed = catalog.get(id);
            let own_repo = listed.and_then(|it| it.spec.repo());
            let repo = own_repo.filter(|_| repos.len() > 1).map(|name| match shows_code {
                true => harmless(name).into_owned(),
                false => format!("repository {}", repos.range(..name).count() + 1),
            });
            let tags = listed.iter().flat_map(|it| &it.spec.tags).filter(|tag| Some(tag.as_str()) != own_repo);
            // The ids of mined cases and of recall cases are made of functions' names.
            let is_harmless =
                shows_code || kind == CaseKind::Bug && listed.is_some_and(|it| it.spec.commit().is_none());
            let title = if is_harmless { harmless(id).into_owned() } else { format!("case {}", index + 1) };
            ReportedCase { id, title, listed, kind, tags: tags.map(|tag| harmless(tag).into_owned()).collect(), repo }
        };
        let cases = ids.into_iter().enumerate().map(case).collect();
        // A page for sharing names no path.
        Self { catalog, runs, ranking, cases, shows_code, program: if shows_code { program } else { "bugreplay" } }
    }

    fn cases_of(&self, kind: CaseKind) -> impl Iterator<Item = &ReportedCase<'a>> {
        self.cases.iter().filter(move |case| case.kind == kind)
    }

    fn has_only_recall(&self) -> bool {
        self.cases.first().is_some_and(|case| case.kind == CaseKind::Recall)
    }

    /// The runs that have a column: the ranked ones, then the unfinished, then the controls.
    fn columns(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.ranking.runs.iter().filter(|run| self.runs[run.index].is_shown)
    }

    fn models(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.columns().filter(|run| run.role != Role::Control)
    }

    pub fn page(&self, tools: &Tools) -> Result<String> {
        let policy = format!(
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'",
            BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
        );
        let details = self.details(tools)?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { "bugreplay report" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { "Which model fixes these bugs?" }
                        p.faint {
                            "bugreplay: " (counted(self.models().count(), "model")) " on " (counted(self.cases.len(), "case")) "."
                            @if !self.shows_code { " Code, questions, answers and paths are left out." }
                        }
                    }
                    main {
                        @if !self.has_only_recall() { (self.leaderboard()) (self.suite_quality()) }
                        (self.recall()?)
                        (self.matrix())
                        (self.histories())
                        @if !self.has_only_recall() { (self.usage()) (self.trade_offs()) }
                        (self.by_repository())
                        (self.by_tag())
                        (self.by_cutoff())
                        (self.failed_tests())
                    }
                    dialog aria-labelledby="detail-title" {
                        header { h2 #detail-title {} form method="dialog" { button { "Close" } } }
                        div #detail {}
                    }
                    script #runs type="application/json" { (PreEscaped(self.about_the_runs()?)) }
                    @for (index, json) in details.into_iter().enumerate() {
                        script type="application/json" id={ "case-" (index) } { (PreEscaped(json)) }
                    }
                    script { (PreEscaped(SCRIPT)) }
                }
            }
        };
        Ok(page.into_string())
    }
}
