//! `#[kernel(...)]`.

use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{
    DeriveInput, Error, Ident, LitInt, LitStr, Result, Token, bracketed, parenthesized, token,
};
use wgpu_barrier_shader::model::{Declaration, Rule};
use wgpu_barrier_shader::reflect::intern;

use super::generics::TypeList;
use super::origin::{Origin, WeslOptions};
use super::text::Text;

#[derive(Default)]
pub(super) struct Attributes {
    /// There are none if the struct is only ever given its shader at run time.
    pub(super) origins: Vec<Origin>,
    /// Whether there is a `wgsl = [..]`, which may be empty.
    has_list: bool,
    pub(super) wesl: WeslOptions,
    pub(super) types: Vec<TypeList>,
    pub(super) constants: Vec<Ident>,
    /// Where `constants` names `workgroup_size`, if it does.
    pub(super) workgroup_size: Option<Ident>,
    /// As much of it as is the same for every struct with these attributes.
    pub(super) declaration: Declaration,
}

const NAME_THE_SHADER: &str =
    "name the shader: `#[kernel(wgsl = \"path\")]` or `#[kernel(source = \"...\")]`";

impl Attributes {
    /// `has_own_shaders` says whether every variant names a shader.
    pub(super) fn parse(input: &DeriveInput, has_own_shaders: bool) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("kernel"))
        {
            attribute.parse_nested_meta(|option| parsed.parse_option(&option))?;
        }
        let has_no_shader = parsed.origins.is_empty() && !has_own_shaders;
        if has_no_shader && parsed.has_list {
            return Err(Error::new(input.ident.span(), NAME_THE_SHADER));
        }
        if has_no_shader
            && let Some(constant) = parsed.constants.first().or(parsed.workgroup_size.as_ref())
        {
            return Err(Error::new(
                constant.span(),
                format!("to get `{constant}`, {NAME_THE_SHADER}"),
            ));
        }
        Ok(parsed)
    }

    pub(super) fn parse_option(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        match option.path.get_ident().map(ToString::to_string).as_deref() {
            Some("wgsl") => self.parse_files(option)?,
            Some("source") => self.origins.push(Origin::Inline(option.value()?.parse()?)),
            Some("wesl") => option.parse_nested_meta(|option| self.parse_wesl(&option))?,
            Some("entry") if self.declaration.entry.is_some() => {
                return Err(option.error("a kernel has one `entry`"));
            }
            Some("entry") => {
                self.declaration.entry = Some(intern(&option.value()?.parse::<LitStr>()?.value()))
            }
            Some("types") => option.parse_nested_meta(|list| {
                self.types.push(TypeList::parse(&list)?);
                Ok(())
            })?,
            Some("constants") => self.parse_constants(option)?,
            Some("one_workgroup") => self.declaration.one_workgroup = true,
            Some("proved") => self.declaration.proved = true,
            Some("subgroup_sizes") => self.parse_subgroup_sizes(option)?,
            Some("allow") => self.parse_allow(option)?,
            _ => {
                let message = "expected `wgsl`, `source`, `wesl`, `entry`, `types`, `constants`, `one_workgroup`, `proved`, `subgroup_sizes` or `allow`";
                return Err(option.error(message));
            }
        }
        Ok(())
    }

    fn parse_files(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let value = option.value()?;
        if value.peek(token::Bracket) {
            let list;
            bracketed!(list in value);
            let paths = Punctuated::<Text, Token![,]>::parse_terminated(&list)?;
            self.has_list = true;
            self.origins.extend(paths.into_iter().map(Origin::File));
        } else {
            self.origins.push(Origin::File(value.parse()?));
        }
        Ok(())
    }

    fn parse_wesl(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        if option.path.is_ident("package") {
            self.wesl.package = Some(option.value()?.parse()?);
        } else if option.path.is_ident("flags") {
            self.wesl.flags.extend(parse_names(option)?.iter().map(ToString::to_string));
        } else {
            return Err(option.error("expected `package = \"folder\"` or `flags(..)`"));
        }
        Ok(())
    }

    fn parse_constants(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        for name in parse_names(option)? {
            if name == "workgroup_size" {
                self.workgroup_size = Some(name);
            } else if !self.constants.contains(&name) {
                self.constants.push(name);
            }
        }
        Ok(())
    }

    fn parse_subgroup_sizes(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let list;
        parenthesized!(list in option.input);
        for literal in Punctuated::<LitInt, Token![,]>::parse_terminated(&list)? {
            let size: u32 = literal.base10_parse()?;
            if !size.is_power_of_two() || !(4..=128).contains(&size) {
                let message =
                    format!("a subgroup has 4, 8, 16, 32, 64 or 128 invocations, and not {size}");
                return Err(Error::new(literal.span(), message));
            }
            self.declaration.subgroup_sizes.to_mut().push(size);
        }
        if self.declaration.subgroup_sizes.is_empty() {
            return Err(option
                .error("name the sizes that the shader is right for: `subgroup_sizes(32, 64)`"));
        }
        Ok(())
    }

    fn parse_allow(&mut self, allow: &ParseNestedMeta<'_>) -> Result<()> {
        let mut rules = Vec::new();
        let mut reason = String::new();
        allow.parse_nested_meta(|option| {
            if option.path.is_ident("reason") {
                reason = option.value()?.parse::<LitStr>()?.value();
            } else {
                rules.push(parse_rule(&option)?);
            }
            Ok(())
        })?;
        if rules.is_empty() || reason.trim().is_empty() {
            let message =
                "name a finding and say why it is harmless: `allow(finding, reason = \"...\")`";
            return Err(allow.error(message));
        }
        self.declaration.allowed.to_mut().extend(rules);
        Ok(())
    }
}

fn parse_names(option: &ParseNestedMeta<'_>) -> Result<Vec<Ident>> {
    let list;
    parenthesized!(list in option.input);
    Ok(Punctuated::<Ident, Token![,]>::parse_terminated(&list)?.into_iter().collect())
}

fn parse_rule(option: &ParseNestedMeta<'_>) -> Result<Rule> {
    let rule = Rule::ALLOWABLE.into_iter().find(|rule| option.path.is_ident(rule.name()));
    rule.ok_or_else(|| {
        let names = Rule::ALLOWABLE.map(Rule::name).join("`, `");
        option.error(format!("expected one of `{names}`"))
    })
}
