// Filled by apps/reports/pdf.py. Its strings are printed as they are: never pass one to eval.
#let report = json(bytes(sys.inputs.report))
#let muted = rgb("#5a6572")
#let rule = rgb("#d8dce1")
#let attention = rgb("#7a3fb0")
#let tones = (alarm: rgb("#c0201a"), warning: rgb("#946000"))
#let shapes = (alarm: "■", warning: "▲")

#set document(title: report.site + ": " + report.title)
#set text(font: ("DejaVu Sans", "Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC"), size: 8pt, fill: rgb("#1b222b"))
#set page(
  paper: "a4",
  margin: (x: 14mm, y: 18mm),
  header: if report.is_simulated { align(center, strong[Simulated data. This is not a real mine.]) },
  footer: context text(7pt, muted)[
    #report.site · #report.title · Advisory only. Made by minesafety at #report.made.
    #h(1fr) #counter(page).display("1 of 1", both: true)
  ],
)
#show heading: set block(above: 18pt, below: 8pt)
#show heading: set text(11pt)

#let aside(body) = text(7pt, muted, body)
#let marked(level, body) = if level == "" { body } else { text(tones.at(level), strong[#shapes.at(level)~#body]) }
#let notice(body) = block(width: 100%, inset: 6pt, stroke: attention, radius: 2pt, body)
#let fact(label, value) = [#aside(label) \ #text(15pt, strong(value))]
// Tags and causes may be long runs with no space in them, which would overprint the next column.
#let breakable(words) = words.replace(regex("[!-~]{14}"), run => run.text + "\u{200b}")
#let listing(columns, align, header, rows, split: false) = text(7.5pt, table(
  columns: columns,
  align: align,
  inset: (x: 4pt, y: 4pt),
  stroke: (x: none, y: 0.4pt + rule),
  table.header(..header.map(aside)),
  ..rows.flatten().map(table.cell.with(breakable: split)),
))

#let panel(sensor) = block(breakable: false, below: 12pt, {
  let (width, height) = (6.4in, 1.25in)
  [#strong(sensor.tag) #sensor.name #h(1fr) #aside((sensor.kind, sensor.unit).filter(part => part != "").join(", "))]
  v(4pt, weak: true)
  pad(left: 26pt, bottom: 10pt, block(width: width, height: height, stroke: 0.5pt + rule, {
    place(image(bytes(sensor.chart.svg), format: "svg", width: width))
    for (at, label) in sensor.chart.ticks {
      place(right, dx: -width - 3pt, dy: (1 - at) * height - 2.5pt, aside(label))
    }
    for (at, label) in report.across {
      place(center, dx: (at - 0.5) * width, dy: height + 4pt, aside(label))
    }
    for (at, level, label) in sensor.chart.limits {
      // The warning's label moves aside when the two limits are close.
      let close = level == "warning" and calc.abs(at - sensor.chart.limits.last().at(0)) < 0.07
      let shift = if close and sensor.chart.limits.len() > 1 { 6pt * if at > sensor.chart.limits.last().at(0) { -1 } else { 1 } } else { 0pt }
      place(dx: width + 3pt, dy: (1 - at) * height - 2.5pt + shift, text(6.5pt, tones.at(level))[#shapes.at(level)~#label])
    }
  }))
})

#text(18pt, strong(report.site))
#v(9pt, weak: true)
#text(12pt)[Monitoring report, #report.title]
#v(7pt, weak: true)
#aside[
  #report.period.
  #if report.is_unfinished [The period is not over, so the figures run to #report.made.]
  #if report.is_partial [Only the sensors listed are covered.]
]
#if report.notice != "" { notice(report.notice) }

#let total = report.counts.alarm + report.counts.warning
#block(width: 100%, inset: 9pt, fill: rgb("#f2f4f6"), radius: 3pt, grid(
  columns: (1fr, 1fr, 1.4fr, 1.6fr),
  fact([Alarms], marked(if report.counts.alarm > 0 { "alarm" } else { "" }, str(report.counts.alarm))),
  fact([Warnings], marked(if report.counts.warning > 0 { "warning" } else { "" }, str(report.counts.warning))),
  fact([Sensors with data], [#report.sensors.filter(sensor => sensor.peak != "No data").len() of #report.sensors.len()]),
  fact([Sensors with under 99% coverage], str(report.sensors.filter(sensor => sensor.is_incomplete).len())),
))

= Sensors
#listing(
  (1fr, 46pt, 78pt, 66pt, 60pt, 60pt, 46pt),
  (left, right, right, right, right, right, right),
  ([Sensor], [Limits], [Peak], [Mean], [Time over warning], [Time over alarm], [Coverage]),
  report.sensors.map(sensor => (
    [#strong(breakable(sensor.tag)) #if sensor.needs != "" { text(7pt, attention)[◆~#sensor.needs] } \ #aside(breakable(sensor.name))],
    sensor.limits,
    [#marked(sensor.level, sensor.peak) \ #text(6.2pt, muted, sensor.peak_time)],
    sensor.mean,
    sensor.over.warning,
    sensor.over.alarm,
    if sensor.is_incomplete { text(attention, strong[◆~#sensor.coverage]) } else { sensor.coverage },
  )),
)
#aside(report.method)

= Alarms and warnings
#if total == 0 [None was registered. That says nothing of the time without data.] else {
  if total > report.alarms.len() {
    notice[Only #report.alarms.len() of #total are printed, alarms before warnings. The spreadsheet and the CSV list them all.]
  }
  listing(
    (54pt, 54pt, 66pt, 76pt, 44pt, 58pt, 1fr),
    (left, left, left, right, right, right, left),
    ([Start], [Level], [Sensor], [Peak], [Limit], [Lasted], [Cause]),
    report.alarms.map(alarm => (
      alarm.start,
      marked(alarm.level, upper(alarm.level.first()) + alarm.level.slice(1)),
      breakable(alarm.tag),
      [#alarm.peak \ #text(6.2pt, muted, alarm.peak_time)],
      alarm.limit,
      alarm.lasted,
      [#if alarm.cause == "" [No cause recorded] else { breakable(alarm.cause) } \ #aside(alarm.notes)],
    )),
    // A row that may not split would run off the page, given a long enough cause.
    split: report.alarms.any(alarm => alarm.cause.len() > 500),
  )
}

#let charted = report.sensors.filter(sensor => sensor.chart != none)
#if charted.len() > 0 [
  = Curves
  #block(sticky: true, aside[
    Every peak is drawn, and the worst is ringed. Grey marks missing data.
    #text(tones.warning)[▲~warning] and #text(tones.alarm)[■~alarm] limits.
    Readings: ◇~uncertain, ×~bad, □~calibration, △~over range.
  ])
  #charted.map(panel).join()
]
