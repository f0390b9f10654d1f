// Sets a document of apps/reports/document.py. Its strings are printed as they are: never pass one to eval.
#let report = json(bytes(sys.inputs.report))
#let endorsement = report.endorsement
#let muted = rgb("#5a6572")
#let rule = rgb("#d8dce1")
#let attention = rgb("#7a3fb0")
#let tones = (cutoff: rgb("#8a0f0b"), alarm: rgb("#c0201a"), warning: rgb("#946000"), attention: attention)
#let shapes = (cutoff: "■■", alarm: "■", warning: "▲", attention: "◆")
#let standing = if endorsement == none { "Not signed" } else {
  endorsement.number + if endorsement.signatures.len() > 0 { ", signed" } else { ", draft" }
}

#set document(title: report.site + ": " + report.title)
#set text(font: ("DejaVu Sans", "Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC"), size: 8pt, fill: rgb("#1b222b"))
#set page(
  paper: "a4",
  margin: (x: 14mm, y: 18mm),
  header: if report.is_simulated { align(center, strong[Simulated data. This is not a real mine.]) },
  footer: context text(6.5pt, muted, grid(
    columns: (1fr, auto),
    gutter: 12pt,
    [#report.site · #report.title \ #standing · Advisory only. Made by minesafety at #report.made.],
    counter(page).display("1 of 1", both: true),
  )),
)
#show heading: set block(above: 18pt, below: 8pt)
#show heading: set text(11pt)

#let aside(body) = text(7pt, muted, body)
// Over thousands of cells, `strong`, markup and regular expressions are slow, so these do without where they can.
#let marked(tone, words) = if tone in tones { text(tones.at(tone), weight: "bold", shapes.at(tone) + "\u{a0}" + words) } else { words }
#let notice(body) = block(width: 100%, inset: 6pt, stroke: attention, radius: 2pt, body)
// Tags and causes may be long runs with no space in them, which would overprint the next column.
#let breakable(words) = if words.len() < 14 or words.split().all(word => word.len() < 14) { words } else {
  words.replace(regex("[!-~]{14}"), run => run.text + "\u{200b}")
}
#let shown(cell) = {
  let words = marked(cell.at("tone", default: ""), breakable(cell.text))
  if cell.at("is_name", default: false) { text(weight: "bold", words) } else { words }
  if cell.at("flag", default: "") != "" [ #text(6.5pt, attention)[◆~#cell.flag]]
  if cell.at("note", default: "") != "" [#if cell.text != "" { linebreak() }#text(6.3pt, muted, breakable(cell.note))]
}
#let listing(columns, rows) = text(7.5pt, table(
  columns: columns.map(column => if column.width == 0 { 1fr } else { column.width * 1pt }),
  align: columns.map(column => if column.is_number { right } else { left }),
  inset: 4pt,
  stroke: (x: none, y: 0.4pt + rule),
  table.header(..columns.map(column => aside(column.title))),
  // A row that may not split would run off the page, given a long enough cause.
  ..rows.map(row => {
    let is_long = row.any(cell => cell.text.len() + cell.at("note", default: "").len() > 400)
    row.map(cell => table.cell(breakable: is_long, shown(cell)))
  }).flatten(),
))

#let panel(chart) = block(breakable: false, below: 12pt, {
  let (width, height) = (6.4in, 1.25in)
  grid(columns: (1fr, auto), gutter: 8pt, [#strong(chart.tag) #chart.place], aside(chart.quantity))
  v(4pt, weak: true)
  pad(left: 26pt, bottom: 10pt, block(width: width, height: height, stroke: 0.5pt + rule, {
    place(image(bytes(chart.svg), format: "svg", width: width))
    for (at, label) in chart.ticks { place(right, dx: -width - 3pt, dy: (1 - at) * height - 2.5pt, aside(label)) }
    for (at, label) in report.across { place(center, dx: (at - 0.5) * width, dy: height + 4pt, aside(label)) }
    for (at, level, label) in chart.limits {
      place(dx: width + 3pt, dy: (1 - at) * height - 2.5pt, text(6pt, tones.at(level))[#shapes.at(level)~#label])
    }
  }))
})

#text(18pt, strong(report.site))
#v(9pt, weak: true)
#text(12pt, report.title)
#v(7pt, weak: true)
#aside((report.period, ..report.remarks).join(" "))
#if report.notice != "" { notice(report.notice) }
#if endorsement != none and endorsement.reason != "" { notice[#strong(endorsement.number). #endorsement.reason] }

#block(width: 100%, inset: 9pt, fill: rgb("#f2f4f6"), radius: 3pt, grid(
  columns: report.facts.map(_ => auto).intersperse(1fr),
  ..report.facts.map(fact => [#aside(fact.note) \ #text(13pt, strong(marked(fact.at("tone", default: ""), fact.text)))]).intersperse(h(8pt)),
))

#if endorsement != none and endorsement.signatures.len() > 0 {
  let columns = ("Signed by", "As", "Account", "At").map(title => (title: title, width: 0, is_number: false))
  listing(columns, endorsement.signatures.map(row => row.map(words => (text: words))))
  v(4pt, weak: true)
  text(6.3pt, muted)[SHA-256 of the signed content: #endorsement.digest]
}

#let sections(tables) = for part in tables.filter(part => part.rows.len() > 0 or part.empty != "") {
  heading(part.title)
  if part.rows.len() == 0 { part.empty } else {
    if part.total > part.rows.len() {
      notice[Only #part.rows.len() of #part.total are printed, which are the worst. The spreadsheet lists more.]
    }
    listing(part.columns, part.rows)
    if part.remark != "" { block(above: 6pt, aside(part.remark)) }
  }
}

#sections(report.tables.slice(0, report.tables_first))

#if report.bars.len() > 0 [
  = Scores beside their baselines
  #for score in report.bars {
    block(breakable: false, below: 9pt, grid(
      columns: (110pt, 1fr, 70pt),
      gutter: 3pt,
      align: horizon,
      grid.cell(colspan: 3)[#strong(score.name) #aside(score.sense)],
      ..score.bars.zip((rgb("#2b3440"), rgb("#b4bcc6"))).map((((label, length, figure), fill)) => (
        aside(label), rect(width: length * 100%, height: 7pt, fill: fill), figure,
      )).flatten(),
    ))
  }
]

#if report.charts.len() > 0 [
  = Curves
  #block(sticky: true, aside[
    Every peak is drawn, and the worst is ringed. Grey marks missing data. The limits are those then in force:
    #text(tones.warning)[▲~warning], #text(tones.alarm)[■~alarm], #text(tones.cutoff)[■■~cut-off].#if report.is_of_an_event [ The event is shaded amber.]
    Readings: ◇~uncertain, ×~bad, □~calibration, △~over range, #text(rgb("#1769b5"))[●]~hand-held.
  ])
  #report.charts.map(panel).join()
]

#sections(report.tables.slice(report.tables_first))
