//! The full-screen view: a title, a page that scrolls, a message and the keys. Nothing else knows ratatui.

use std::time::Duration;

use anyhow::Result;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Style, Stylize};
use ratatui::text::{self, Span};
use ratatui::widgets::{Paragraph, Wrap};

use crate::cli::output::answer_view::{StyledLine, Tone};
use crate::cli::output::terminal::harmless;
use crate::cli::{Exit, interrupt};

pub struct Page {
    pub title: String,
    pub body: Vec<StyledLine>,
}

pub struct Screen {
    terminal: DefaultTerminal,
    keys: &'static str,
    title: String,
    scroll: usize,
    /// Shown until the next key.
    pub message: String,
    was_interrupted: bool,
}

/// Runs `work` on the whole screen, and gives the terminal back however that ends.
pub fn with_screen(keys: &'static str, work: impl FnOnce(&mut Screen) -> Result<()>) -> Result<Exit> {
    interrupt::include_termination();
    interrupt::deferred(|| {
        let terminal = ratatui::try_init()?;
        let mut screen =
            Screen { terminal, keys, title: String::new(), scroll: 0, message: String::new(), was_interrupted: false };
        work(&mut screen)?;
        Ok(if screen.was_interrupted { Exit::Interrupted } else { Exit::Done })
    })
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.leave();
    }
}

impl Screen {
    fn leave(&mut self) {
        let _ = self.terminal.show_cursor();
        let _ = ratatui::try_restore();
    }

    /// Lends the terminal to another program.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        self.leave();
        let outcome = work();
        self.terminal = ratatui::try_init()?;
        Ok(outcome)
    }

    pub fn width(&self) -> usize {
        self.terminal.size().map_or(80, |size| size.width.into())
    }

    /// Shows a page until a key that does not scroll it is pressed. None is for quitting.
    pub fn ask(&mut self, page: &Page) -> Result<Option<char>> {
        if page.title != self.title {
            (self.title, self.scroll) = (page.title.clone(), 0);
        }
        loop {
            let height = self.draw(page)?;
            while !interrupt::has_arrived() && !event::poll(Duration::from_millis(100))? {}
            self.was_interrupted = interrupt::has_arrived();
            if self.was_interrupted {
                return Ok(None);
            }
            let Event::Key(key) = event::read()? else { continue };
            self.message.clear();
            match key.code {
                _ if key.kind == KeyEventKind::Release => {}
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                    self.was_interrupted = true;
                    return Ok(None);
                }
                _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
                KeyCode::Char('q') | KeyCode::Esc => return Ok(None),
                KeyCode::Down | KeyCode::Char('j') => self.scroll += 1,
                KeyCode::Up | KeyCode::Char('k') => self.scroll = self.scroll.saturating_sub(1),
                KeyCode::PageDown | KeyCode::Char(' ') => self.scroll += height,
                KeyCode::PageUp | KeyCode::Char('b') => self.scroll = self.scroll.saturating_sub(height),
                KeyCode::Home => self.scroll = 0,
                KeyCode::End => self.scroll = usize::MAX,
                KeyCode::Char(letter) => return Ok(Some(letter)),
                _ => {}
            }
        }
    }

    /// Returns the height of the page's window.
    fn draw(&mut self, page: &Page) -> Result<usize> {
        let mut height = 0;
        self.terminal.draw(|frame| {
            let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1), Constraint::Length(1)];
            let [top, middle, status, bottom] = Layout::vertical(rows).areas(frame.area());
            let body = Paragraph::new(page.body.iter().map(styled).collect::<Vec<_>>()).wrap(Wrap { trim: false });
            height = middle.height.into();
            let last = body.line_count(middle.width).saturating_sub(height);
            self.scroll = self.scroll.min(last);
            let message = match last - self.scroll {
                _ if !self.message.is_empty() => harmless(&self.message).into_owned().yellow(),
                0 => Span::default(),
                more => format!("↓ {more} more lines (↑ ↓ space b)").dim(),
            };
            frame.render_widget(Paragraph::new(harmless(&page.title)).reversed(), top);
            frame.render_widget(body.scroll((self.scroll.try_into().unwrap_or(u16::MAX), 0)), middle);
            frame.render_widget(message, status);
            frame.render_widget(Paragraph::new(self.keys).reversed(), bottom);
        })?;
        Ok(height)
    }
}

fn styled(line: &StyledLine) -> text::Line<'_> {
    let style = |tone| match tone {
        Tone::Plain => Style::new(),
        Tone::Title => Style::new().bold(),
        Tone::Good => Style::new().green(),
        Tone::Bad => Style::new().red(),
        Tone::Unsure => Style::new().yellow(),
        Tone::Faint => Style::new().dim(),
        Tone::Extra => Style::new().cyan(),
        Tone::Found => Style::new().cyan().underlined(),
    };
    line.iter().map(|(tone, text)| Span::styled(text, style(*tone))).collect()
}
