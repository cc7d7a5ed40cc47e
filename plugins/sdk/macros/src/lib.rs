//! Turns a function into a `toolcrib_sdk::Item`: a struct of its parameters, and the code to run it.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, FnArg, ItemFn, Meta, Pat, Result, ReturnType, Token};

/// Makes a function a tool. Its doc comment is the description, and its parameters, with their doc
/// comments and `serde` and `schemars` attributes, are the arguments.
///
/// Options: `name = "…"`, `title = "…"`, `requires = "read" | "write" | "gpu"`, `read_only`,
/// `idempotent`, `destructive = false`, and `input_schema = f`, where `f()` returns a schema to use
/// in place of the derived one.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, function: TokenStream) -> TokenStream {
    item(quote!(Tool), options, function)
}

/// Makes a function a resource. The `{variables}` of its `uri = "…"` are its parameters.
///
/// Other options: `name`, `title`, `requires`, `mime_type`. `#[complete(f)]` on a parameter names a
/// `fn(&str) -> Vec<String>` that suggests values for what was typed.
#[proc_macro_attribute]
pub fn resource(options: TokenStream, function: TokenStream) -> TokenStream {
    item(quote!(Resource), options, function)
}

/// Makes a function a prompt. It takes `name`, `title`, `requires` and `#[complete(f)]`, as a
/// resource does.
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, function: TokenStream) -> TokenStream {
    item(quote!(Prompt), options, function)
}

fn item(kind: Tokens, options: TokenStream, function: TokenStream) -> TokenStream {
    expand(kind, options, function).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(kind: Tokens, options: TokenStream, function: TokenStream) -> Result<Tokens> {
    let mut function: ItemFn = syn::parse(function)?;
    let Parameters { fields, values, completers } = take_parameters(&mut function)?;
    let options = builder_calls(options)?;
    let (ident, visibility) = (&function.sig.ident, &function.vis);
    let name = ident.unraw().to_string();
    let docs = doc_lines(&function.attrs);
    let output = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, output) => quote!(#output),
    };
    // Types and functions have separate namespaces, so one path names both in `plugin!`.
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(::toolcrib_sdk::serde::Deserialize, ::toolcrib_sdk::schemars::JsonSchema)]
        #[serde(crate = "::toolcrib_sdk::serde", deny_unknown_fields)]
        #[schemars(crate = "::toolcrib_sdk::schemars")]
        #visibility struct #ident { #(#fields,)* }

        impl #ident {
            #visibility fn item() -> ::toolcrib_sdk::Item {
                ::toolcrib_sdk::Item::new::<Self, #output>(
                    ::toolcrib_sdk::Kind::#kind,
                    #name,
                    &[#(#docs),*],
                    |json| ::toolcrib_sdk::Item::run(json, |_arguments: Self| #ident(#(#values),*)),
                )
                #(#options)*
                #(#completers)*
            }
        }
    })
}

#[derive(Default)]
struct Parameters {
    fields: Vec<Tokens>,
    values: Vec<Tokens>,
    completers: Vec<Tokens>,
}

/// Moves the parameters' attributes, which Rust doesn't allow there, onto struct fields.
fn take_parameters(function: &mut ItemFn) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    for input in &mut function.sig.inputs {
        let FnArg::Typed(parameter) = input else {
            return Err(Error::new_spanned(input, "expected a free function, not a method"));
        };
        let Pat::Ident(pattern) = &*parameter.pat else {
            return Err(Error::new_spanned(&parameter.pat, "give this parameter a plain name"));
        };
        let (ident, ty) = (&pattern.ident, &parameter.ty);
        if let syn::Type::Reference(_) = **ty {
            return Err(Error::new_spanned(ty, "take an owned type, such as String or Vec<T>"));
        }
        let (completers, attributes): (Vec<_>, Vec<_>) =
            parameter.attrs.drain(..).partition(|attribute| attribute.path().is_ident("complete"));
        for completer in completers {
            let (name, suggest) = (ident.unraw().to_string(), completer.parse_args::<syn::Expr>()?);
            parameters.completers.push(quote!(.completer(#name, #suggest)));
        }
        parameters.fields.push(quote!(#(#attributes)* #ident: #ty));
        parameters.values.push(quote!(_arguments.#ident));
    }
    Ok(parameters)
}

/// Each option is a method of `Item`, so the compiler checks its name and type.
fn builder_calls(options: TokenStream) -> Result<Vec<Tokens>> {
    let options = Punctuated::<Meta, Token![,]>::parse_terminated.parse(options)?;
    let call = |option| match option {
        Meta::Path(method) => Ok(quote!(.#method(true))),
        Meta::NameValue(syn::MetaNameValue { path, value, .. }) => Ok(quote!(.#path(#value))),
        Meta::List(list) => Err(Error::new_spanned(list, "expected `option` or `option = value`")),
    };
    options.into_iter().map(call).collect()
}

fn doc_lines(attributes: &[Attribute]) -> Vec<&syn::Expr> {
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    docs.filter_map(|doc| Some(&doc.meta.require_name_value().ok()?.value)).collect()
}
