//! Bars and scatter plots. A point is told by its letter and a part of a bar by its pattern, not by a colour.

use std::collections::BTreeSet;

use maud::{Markup, html};

use crate::compare::figures::percent;
use crate::compare::{Score, VerdictClass};

const LEFT: f64 = 58.0;
const TOP: f64 = 16.0;
const WIDTH: f64 = 390.0;
const HEIGHT: f64 = 220.0;
const RADIUS: f64 = 9.0;
const TICKS: u32 = 4;

pub struct Point {
    /// Its model's position among those that are drawn, which gives its letter.
    pub model: usize,
    pub name: String,
    pub x: f64,
    pub y: f64,
    /// How low and how high doubtful verdicts could take `y`.
    pub doubt: Option<(f64, f64)>,
    pub remark: Option<String>,
}

impl Point {
    /// A to Z, and then a number.
    fn letter(&self) -> String {
        ('A'..='Z').nth(self.model).map_or_else(|| (self.model + 1).to_string(), String::from)
    }
}

/// Which model each letter stands for.
pub fn key(points: &[Point]) -> Markup {
    html! {
        p.faint.legend { @for own in points.chunk_by(|a, b| a.model == b.model) { span { span.place { (own[0].letter()) } (own[0].name) } } }
    }
}

pub struct Axis {
    pub title: &'static str,
    pub most: f64,
    pub tick: fn(f64) -> String,
}

impl Axis {
    pub fn of_shares(title: &'static str) -> Self {
        Self { title, most: 1.0, tick: percent }
    }

    /// From 0 to just past the rightmost point, in round steps.
    pub fn around(title: &'static str, points: &[Point], tick: fn(f64) -> String) -> Self {
        let step = points.iter().map(|point| point.x).fold(0.04, f64::max) / f64::from(TICKS);
        let unit = 10_f64.powf(step.log10().floor());
        Self { title, most: (step / unit).ceil() * unit * f64::from(TICKS), tick }
    }
}

fn class(standing: VerdictClass) -> &'static str {
    match standing {
        VerdictClass::SurePass => "sure-pass",
        VerdictClass::DoubtfulPass => "doubtful-pass",
        VerdictClass::DoubtfulFailure => "doubtful-fail",
        VerdictClass::SureFailure => "sure-fail",
    }
}

/// The shares of sure and doubtful verdicts, end to end.
pub fn stack(score: &Score) -> Markup {
    let parts = VerdictClass::ALL.into_iter().zip(score.class_shares).filter(|(_, share)| *share > 0.0);
    html! {
        span.stack role="img" aria-label=[score.tally.verdicts()] title=[score.tally.in_words()] {
            @for (standing, share) in parts { span.(class(standing)) style=(format!("width:{:.1}%", share * 100.0)) {} }
        }
    }
}

/// A pass rate: its verdicts, over its interval.
pub fn bar(score: &Score) -> Markup {
    html! {
        @if let Some((share, (low, high))) = score.share.zip(score.interval) {
            span.rate {
                span.bar {
                    (stack(score))
                    span.interval aria-hidden="true" style=(format!("left:{};right:{}", percent(low), percent(1.0 - high))) {}
                }
                b { (percent(share)) }
            }
        } @else { "–" }
    }
}

/// Of `bar`.
pub fn legend() -> Markup {
    html! {
        p.faint.legend {
            @for standing in VerdictClass::ALL { span { span.stack { span.(class(standing)) {} } (standing.title()) } }
            span { span.interval {} "95% range: where the rate on many more such bugs would likely lie" }
        }
    }
}

pub fn dot_on_a_line(share: Option<f64>) -> Markup {
    html! {
        @if let Some(share) = share {
            span.rate {
                span.track aria-hidden="true" {
                    span.range style={ "left:0;right:" (percent(1.0 - share)) } {}
                    span.dot style={ "left:" (percent(share)) } {}
                }
                b { (percent(share)) }
            }
        } @else { "–" }
    }
}

pub fn scatter(points: &[Point], across: &Axis, up: &Axis) -> Markup {
    let (x_at, y_at) =
        (|share: f64| (LEFT + share * WIDTH).round(), |share: f64| (TOP + (1.0 - share) * HEIGHT).round());
    // Points that would cover each other share one mark.
    let mut marks: Vec<(f64, f64, Vec<&Point>)> = Vec::new();
    for point in points {
        let (x, y) = (x_at(point.x / across.most), y_at(point.y / up.most));
        match marks.iter_mut().find(|mark| (x - mark.0).hypot(y - mark.1) < RADIUS) {
            Some(mark) => mark.2.push(point),
            None => marks.push((x, y, vec![point])),
        }
    }
    html! {
        svg viewBox="0 0 480 284" role="img" aria-label={ (up.title) " against " (across.title) } {
            @for share in (0..=TICKS).map(|tick| f64::from(tick) / f64::from(TICKS)) {
                line.grid x1=(LEFT) x2=(LEFT + WIDTH) y1=(y_at(share)) y2=(y_at(share)) {}
                text x=(LEFT - 14.0) y=(y_at(share) + 4.0) text-anchor="end" { ((up.tick)(share * up.most)) }
                text x=(x_at(share)) y=(TOP + HEIGHT + 24.0) text-anchor="middle" { ((across.tick)(share * across.most)) }
            }
            text x=(x_at(0.5)) y="280" text-anchor="middle" { (across.title) }
            text transform={ "translate(10 " (y_at(0.5)) ") rotate(-90)" } text-anchor="middle" { (up.title) }
            @for own in points.chunk_by(|a, b| a.model == b.model).filter(|own| own.len() > 1) {
                polyline.trail points={ @for point in own { (x_at(point.x / across.most)) "," (y_at(point.y / up.most)) " " } } {}
            }
            @for (point, (least, most)) in points.iter().filter_map(|point| Some((point, point.doubt?))) {
                @let (x, bottom, top) = (x_at(point.x / across.most), y_at(least / up.most), y_at(most / up.most));
                g.doubt {
                    line x1=(x) x2=(x) y1=(bottom) y2=(top) {}
                    path d=(format!("M{0} {bottom}h24M{0} {top}h24", x - 12.0)) {}
                }
            }
            @for (x, y, points) in &marks {
                @let places = Vec::from_iter(points.iter().map(|point| point.letter()).collect::<BTreeSet<_>>()).join(",");
                @let width = (places.len() as f64 * 6.5 + 7.0).max(2.0 * RADIUS);
                g.point {
                    title {
                        @for point in points {
                            (point.name) ": " ((up.tick)(point.y)) " " (up.title) ", " ((across.tick)(point.x)) " " (across.title)
                            @if let Some(remark) = &point.remark { " (" (remark) ")" } "\n"
                        }
                    }
                    rect x=(x - width / 2.0) y=(y - RADIUS) width=(width) height=(2.0 * RADIUS) rx=(RADIUS) {}
                    text x=(x) y=(y + 4.0) text-anchor="middle" { (places) }
                }
            }
        }
    }
}
