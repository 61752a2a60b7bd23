use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use qrcode::render::svg;
use qrcode::{Color, QrCode};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::app::AppState;
use crate::http::{Code, Params, Problem};
use crate::keys::Reader;

/// The blank border that scanners need, in modules.
const QUIET_ZONE: usize = 4;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct QrParams {
    domain: Option<String>,
    #[param(inline)]
    format: Option<Format>,
    /// The least width in pixels. It is rounded up, so that every module is as wide as the next.
    #[param(minimum = 64, maximum = 2048, default = 512)]
    size: Option<u16>,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Svg,
    Png,
}

/// A QR code of the short URL
#[utoipa::path(
    get, path = "/api/v1/urls/{code}/qr", tag = "Links", params(Code, QrParams),
    responses((status = 200, content(("image/svg+xml"), ("image/png")))),
)]
pub async fn qr_code(
    app: AppState,
    Reader { caller }: Reader,
    Code { code }: Code,
    Params(params): Params<QrParams>,
) -> Result<Response, Problem> {
    let size = params.size.unwrap_or(512);
    if !(64..=2_048).contains(&size) {
        return Err(Problem::invalid("invalid_query", "size", "size must be 64 to 2048."));
    }
    let link = app.links.find(&caller, code, params.domain.as_deref()).await?;
    image(&app.links.short_url(&link.key), params.format.unwrap_or_default(), size)
}

pub fn image(url: &str, format: Format, size: u16) -> Result<Response, Problem> {
    let qr = QrCode::new(url).map_err(Problem::unavailable)?;
    Ok(match format {
        Format::Svg => {
            let image = qr.render::<svg::Color>().min_dimensions(size.into(), size.into()).build();
            ([(CONTENT_TYPE, "image/svg+xml")], image).into_response()
        }
        Format::Png => ([(CONTENT_TYPE, "image/png")], png(&qr, size.into()).map_err(Problem::unavailable)?)
            .into_response(),
    })
}

fn png(qr: &QrCode, least_width: usize) -> Result<Vec<u8>, png::EncodingError> {
    let modules = qr.width() + 2 * QUIET_ZONE;
    let scale = least_width.div_ceil(modules);
    let module = |pixel: usize| (pixel / scale).checked_sub(QUIET_ZONE).filter(|module| *module < qr.width());
    let shade = |x, y| if module(x).zip(module(y)).is_some_and(|at| qr[at] == Color::Dark) { 0 } else { 255 };
    let width = modules * scale;
    let pixels: Vec<u8> = (0..width).flat_map(|y| (0..width).map(move |x| shade(x, y))).collect();
    let mut image = Vec::new();
    png::Encoder::new(&mut image, width as u32, width as u32).write_header()?.write_image_data(&pixels)?;
    Ok(image)
}
