//! One HTML page that opens offline. maud escapes every text that goes into it.

mod breakdowns;
mod chart;
mod details;
pub mod export;
mod leaderboard;
mod matrix;
mod recall;

use std::collections::BTreeSet;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::compare::Score;
use crate::compare::figures::counted;
use crate::grade::Tools;
use crate::suite::answers::Run;
use crate::suite::catalog::{Catalog, Listed};
use crate::suite::label::RunName;
use crate::suite::results::{Kind, Results, Row};
use crate::suite::spec::Spec;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// One run of a label.
pub struct Column {
    pub name: RunName,
    pub results: Results,
    pub run: Run,
    pub cutoff: Option<String>,
    /// If not, it appears only in its label's history.
    pub is_ranked: bool,
}

/// A case that some ranked run has a row for.
struct Line<'a> {
    id: &'a str,
    /// The id, or a stand-in where that would give code away.
    title: String,
    listed: Option<&'a Listed>,
    kind: Kind,
    /// With its repository, under a stand-in where that would give the project away.
    tags: Vec<String>,
}

pub struct Report<'a> {
    catalog: &'a Catalog,
    all: &'a [Column],
    /// The best first, and the controls last.
    ranked: Vec<&'a Column>,
    /// Of the ranked runs.
    scores: Vec<Score>,
    lines: Vec<Line<'a>>,
    shows_code: bool,
}

impl Column {
    fn score_on<'a>(&self, lines: impl IntoIterator<Item = &'a Line<'a>>) -> Score {
        Score::of(lines.into_iter().map(|line| self.rows(line)))
    }

    fn rows(&self, line: &Line) -> &[Row] {
        self.results.rows_of(line.id)
    }
}

impl<'a> Report<'a> {
    pub fn new(catalog: &'a Catalog, all: &'a [Column], shows_code: bool) -> Self {
        let scored = |column: &'a Column| (column, Score::of(column.results.by_case(Kind::Bug)));
        let mut ranked: Vec<_> = all.iter().filter(|column| column.is_ranked).map(scored).collect();
        let rank = |(column, score): &(&Column, Score)| {
            score.share.unwrap_or(-1.0) - if column.results.is_of_a_control() { 3.0 } else { 0.0 }
        };
        ranked.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        let (ranked, scores): (Vec<&Column>, _) = ranked.into_iter().unzip();
        let rows = ranked.iter().flat_map(|column| &column.results.rows);
        let ids: BTreeSet<(Kind, &str)> = rows.map(|row| (row.kind(), row.case.as_str())).collect();
        let repos: BTreeSet<&str> = catalog.all().filter_map(|listed| listed.spec.repo()).collect();
        let tags_of = |spec: &Spec| -> Vec<String> {
            let repo = spec.repo().filter(|_| repos.len() > 1).map(|name| match shows_code {
                true => name.to_owned(),
                false => format!("repository {}", repos.range(..name).count() + 1),
            });
            spec.tags.iter().filter(|tag| Some(tag.as_str()) != spec.repo()).cloned().chain(repo).collect()
        };
        let line = |(index, (kind, id)): (usize, (Kind, &'a str))| {
            let listed = catalog.get(id);
            // The ids of mined cases and of recall cases are made of functions' names.
            let is_harmless = shows_code || kind == Kind::Bug && listed.is_some_and(|it| it.spec.commit().is_none());
            Line {
                id,
                title: if is_harmless { id.to_owned() } else { format!("case {}", index + 1) },
                listed,
                kind,
                tags: listed.map(|it| tags_of(&it.spec)).unwrap_or_default(),
            }
        };
        Self { catalog, all, ranked, scores, lines: ids.into_iter().enumerate().map(line).collect(), shows_code }
    }

    fn lines_of(&self, kind: Kind) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(move |line| line.kind == kind)
    }

    fn has_only_recall(&self) -> bool {
        self.lines.first().is_some_and(|line| line.kind == Kind::Recall)
    }

    /// The ranked runs that are no controls, each with its place and its score.
    fn models(&self) -> impl Iterator<Item = (usize, &Column, &Score)> {
        let all = self
            .ranked
            .iter()
            .zip(&self.scores)
            .enumerate()
            .map(|(index, (column, score))| (index + 1, *column, score));
        all.filter(|(_, column, _)| !column.results.is_of_a_control())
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
                            "bugreplay: " (counted(self.models().count(), "model")) " on " (counted(self.lines.len(), "case")) "."
                            @if !self.shows_code { " Code, questions, answers and paths are left out." }
                        }
                    }
                    main {
                        @if !self.has_only_recall() { (self.leaderboard()) (self.trade_offs()) }
                        (self.recall()?)
                        (self.matrix())
                        (self.failed_tests())
                        (self.by_tag())
                        (self.by_cutoff())
                        (self.histories())
                    }
                    dialog aria-labelledby="detail-title" {
                        header { h2 #detail-title {} form method="dialog" { button { "Close" } } }
                        div #detail {}
                    }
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
