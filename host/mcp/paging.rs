//! Pages of a list. A cursor names the last entry given, so a reload never repeats or skips another.

use rmcp::ErrorData;
use rmcp::model::PaginatedRequestParams;
use serde::de::DeserializeOwned;

use crate::catalog::Offer;

/// Large, because many clients read only the first page.
const PAGE_SIZE: usize = 500;
const CURSOR_PREFIX: &str = "after:";

/// The entries of one page, and the cursor of the next. `offers` are in the order of their keys.
pub fn page<'a, T: DeserializeOwned>(
    offers: impl Iterator<Item = &'a Offer>,
    request: Option<PaginatedRequestParams>,
) -> Result<(Vec<T>, Option<String>), ErrorData> {
    let cursor = request.and_then(|request| request.cursor).filter(|cursor| !cursor.is_empty());
    let after = cursor.as_deref().map_or(Some(""), |cursor| cursor.strip_prefix(CURSOR_PREFIX));
    let after = after.ok_or_else(|| {
        ErrorData::invalid_params("That cursor isn't one of this server's.", None)
    })?;
    let mut rest = offers.skip_while(|offer| *offer.key <= *after);
    let page: Vec<_> = rest.by_ref().take(PAGE_SIZE).collect();
    let next = rest.next().and(page.last()).map(|last| format!("{CURSOR_PREFIX}{}", last.key));
    let entries =
        page.iter().map(|offer| serde_json::from_value(offer.describe())).collect::<Result<_, _>>();
    Ok((entries.map_err(|error| ErrorData::internal_error(error.to_string(), None))?, next))
}
