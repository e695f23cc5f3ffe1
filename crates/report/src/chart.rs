//! Small charts as SVG.

use serde_json::{Value, json};

use crate::template::render_template;

/// The palette of Okabe and Ito, which is distinguishable with colour blindness.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
/// The pixel coordinates of the ends of each axis.
const X_PIXEL_RANGE: [f64; 2] = [70.0, 620.0];
const Y_PIXEL_RANGE: [f64; 2] = [310.0, 20.0];

/// An axis of a chart.
#[derive(Clone, Debug)]
pub struct Axis {
    /// What it measures.
    pub label: String,
    /// The minimum and maximum value. Points outside the range are clamped.
    pub range: [f64; 2],
    /// Whether the scale is logarithmic.
    pub is_logarithmic: bool,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesStyle {
    /// Each value holds until the next.
    Steps,
    /// Straight lines between the points.
    Line,
    /// The points alone.
    Dots,
}

/// A data series.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its entry in the legend.
    pub name: String,
    /// How it is drawn.
    pub style: SeriesStyle,
    /// Its points.
    pub points: Vec<[f64; 2]>,
}

/// Series over two axes.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The horizontal axis.
    pub x_axis: Axis,
    /// The vertical axis.
    pub y_axis: Axis,
    /// What is drawn.
    pub series: Vec<Series>,
}

impl Axis {
    /// A linear axis from 0 to `max_value`.
    pub fn linear(label: impl Into<String>, max_value: f64) -> Axis {
        Axis { label: label.into(), range: [0.0, if max_value > 0.0 { max_value } else { 1.0 }], is_logarithmic: false }
    }

    fn to_pixel(&self, value: f64, [start, end]: [f64; 2]) -> f64 {
        let scale = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let [low, high] = self.range.map(scale);
        let fraction = (scale(value.clamp(self.range[0], self.range[1])) - low) / (high - low);
        (10.0 * (start + fraction * (end - start))).round() / 10.0
    }

    /// Powers of ten on a logarithmic axis; otherwise at most seven multiples of 1, 2 or 5 times a power of ten.
    fn compute_ticks(&self, pixel_range: [f64; 2]) -> Value {
        let [low, high] = self.range;
        let values: Vec<f64> = if self.is_logarithmic {
            (low.log10().ceil() as i32..=high.log10().floor() as i32).map(|power| 10f64.powi(power)).collect()
        } else {
            let power = 10f64.powf((high / 6.0).log10().floor());
            let step =
                [1.0, 2.0, 5.0].into_iter().find(|factor| high / (factor * power) <= 6.0).unwrap_or(10.0) * power;
            (0..=(high / step) as u32).map(|count| f64::from(count) * step).collect()
        };
        values
            .into_iter()
            .map(|value| json!({"at": self.to_pixel(value, pixel_range), "text": (value as f32).to_string()}))
            .collect()
    }
}

impl Chart {
    /// An SVG image, which can also be embedded in an HTML page.
    pub fn render_svg(&self) -> String {
        let series = self.series.iter().zip(COLOURS.iter().cycle()).map(|(series, colour)| {
            let mut points: Vec<[f64; 2]> = series
                .points
                .iter()
                .map(|&[x, y]| [self.x_axis.to_pixel(x, X_PIXEL_RANGE), self.y_axis.to_pixel(y, Y_PIXEL_RANGE)])
                .collect();
            points.dedup();
            let format_path_command = |(index, [x, y]): (usize, &[f64; 2])| match series.style {
                SeriesStyle::Steps if index > 0 => format!("H{x}V{y}"),
                SeriesStyle::Line if index > 0 => format!("L{x} {y}"),
                _ => format!("M{x} {y}h0"),
            };
            let path: String = points.iter().enumerate().map(format_path_command).collect();
            let width = if series.style == SeriesStyle::Dots || points.len() == 1 { 6 } else { 2 };
            json!({"name": series.name, "colour": colour, "path": path, "width": width})
        });
        let values = json!({
            "x_axis": {"label": self.x_axis.label, "ticks": self.x_axis.compute_ticks(X_PIXEL_RANGE)},
            "y_axis": {"label": self.y_axis.label, "ticks": self.y_axis.compute_ticks(Y_PIXEL_RANGE)},
            "series": series.collect::<Value>(),
        });
        render_template(include_str!("templates/chart.svg"), &values)
    }
}
