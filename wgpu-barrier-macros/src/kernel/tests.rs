use quote::quote;

use super::try_derive;

const SHADER: &str = "
    enable f16;
    struct Params { n: u32, @align(16) offset: vec3f }
    override SIZE: u32 = 64;
    @group(0) @binding(0) var<uniform> params: Params;
    @group(0) @binding(1) var<storage, read_write> data: array<f32>;
    var<workgroup> tile: array<f32, SIZE>;
    @compute @workgroup_size(SIZE)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
        tile[lane] = data[id.x] / 2.0;
        for (var s = SIZE / 2u; s > 0u; s >>= 1u) {
            workgroupBarrier();
            if lane < s { tile[lane] += tile[lane + s]; }
        }
        if id.x < params.n { data[id.x] = tile[lane] + params.offset[id.x % 3u]; }
    }";

fn check(attributes: proc_macro2::TokenStream) -> Result<(), String> {
    let input = syn::parse_quote! {
        #attributes
        struct K<'p> { params: Params, data: Write<'p, [f32]> }
    };
    try_derive(&input).map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_damaged_shader_is_an_error_or_a_kernel_and_never_a_panic() {
    assert_eq!(check(quote!(#[kernel(source = #SHADER)])), Ok(()));
    let mut refused = 0;
    for at in 0..SHADER.len() {
        let (head, tail) = SHADER.split_at(at);
        for text in [
            head.into(),
            [head, &tail[1..]].concat(),
            [head, "é", tail].concat(),
            [head, "0", &tail[1..]].concat(),
        ] {
            refused += usize::from(check(quote!(#[kernel(source = #text)])).is_err());
        }
    }
    assert!(refused > SHADER.len());
}

#[test]
fn a_malformed_attribute_says_what_is_expected() {
    for (attribute, expected) in [
        (quote!(#[kernel(constants(SIZE))]), "to get `SIZE`, name the shader"),
        (quote!(#[kernel(source = #SHADER, constants(SIZE))]), "has no `const SIZE`; it has none"),
        (
            quote!(#[kernel(source = #SHADER, source = "const P = Params();", constants(P))]),
            "`const P` is no scalar",
        ),
        (
            quote!(#[kernel(source = #SHADER, source = "const N = 1 << 40;", constants(N))]),
            "`const N` needs a type",
        ),
        (quote!(#[kernel(source = #SHADER, types(T = [f32]))]), "no type parameter `T`"),
        (quote!(#[kernel(source = #SHADER, types(T = [bool]))]), "expected one of `f16`"),
        (quote!(#[kernel(source = #SHADER, types(T = []))]), "at least one type for `T`"),
        (quote!(#[kernel(source = #SHADER, wesl(features(A)))]), "`flags(..)`"),
        (quote!(#[kernel(source = format!("a"))]), "`concat!`, `env!` or `include_str!`"),
        (
            quote!(#[kernel(source = env!("WGPU_BARRIER_UNSET"))]),
            "cannot read `WGPU_BARRIER_UNSET`",
        ),
        (quote!(#[kernel(source = include_str!("/no/such.wgsl"))]), "cannot read `/no/such.wgsl`"),
        (quote!(#[kernel]), "parentheses"),
        (quote!(#[kernel(wgsl)]), "expected `=`"),
        (quote!(#[kernel(wgsl = 3)]), "string literal"),
        (quote!(#[kernel(wgsl = [])]), "name the shader"),
        (quote!(#[kernel(wgsl = "src")]), "cannot read `src`"),
        (quote!(#[kernel(shader = "a")]), "expected `wgsl`, `source`"),
        (quote!(#[kernel(source = "")]), "entry point"),
        (quote!(#[kernel(source = #SHADER, entry = "mian")]), "`main`"),
        (quote!(#[kernel(source = #SHADER, allow(shared_write))]), "say why"),
        (quote!(#[kernel(source = #SHADER, allow(races, reason = "x"))]), "`shared_write`"),
    ] {
        let error = check(attribute).expect_err(expected);
        assert!(error.contains(expected), "{expected:?} is not in {error:?}");
    }
}

#[test]
fn a_malformed_variant_says_what_is_expected() {
    let constants = "const N = 4u; const TWICE = 2u * N;";
    for (attribute, expected) in [
        (quote!(#[variant()]), "name a variant of the field's enum first"),
        (quote!(#[variant(N = 2)]), "name a variant of the field's enum first"),
        (quote!(#[variant(A)] #[variant(A)]), "`A` is listed already"),
        (quote!(#[variant(A, N = 1, N = 2)]), "`N` is set already"),
        (quote!(#[variant(A, N = "2")]), "expected a number, `true` or `false`"),
        (quote!(#[variant(A, MISSING = 2)]), "must declare `const MISSING` as one literal"),
        (quote!(#[variant(A, TWICE = 2)]), "must declare `const TWICE` as one literal"),
        (quote!(#[variant(A, SIZE = 2)]), "must declare `const SIZE` as one literal"),
        (quote!(#[variant(A, wgsl = "missing.wgsl")]), "cannot read `missing.wgsl`"),
        (
            quote!(#[variant(A)] other: E, #[variant(A)]),
            "one field of variants, and that is `other`",
        ),
    ] {
        let input = syn::parse_quote! {
            #[kernel(source = #SHADER, source = #constants)]
            struct K<'p> { #attribute form: E, params: Params, data: Write<'p, [f32]> }
        };
        let error = try_derive(&input).expect_err(expected).to_string();
        assert!(error.contains(expected), "{expected:?} is not in {error:?}");
    }
}

#[test]
fn an_error_names_its_own_piece_and_line() {
    let attribute = quote! {
        #[kernel(source = "const A = 1;\nconst B = 2;", source = "enable f16;\r\rconst C = D;\r")]
    };
    let error = check(attribute).unwrap_err();
    assert!(error.contains("source:3: const C = D;"), "{error}");
}

#[test]
fn a_shader_past_a_limit_is_an_error_that_quotes_its_line() {
    let text = SHADER.replace("data[id.x] / 2.0", &["2.0"; 70_000].join(" + "));
    let error = check(quote!(#[kernel(source = #text)])).unwrap_err();
    for part in ["operators in one expression, and the limit is 65536", "source:10: tile[lane] ="] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn overrides_that_each_use_the_last_twice_expand_to_code_of_linear_size() {
    let expansion_len = |levels: usize| {
        let doubling = |n: usize| format!("override o{} = max(o{n}, o{n});", n + 1);
        let chain: String = (0..levels).map(doubling).collect();
        let text =
            format!("override o0 = 1u; {chain} @compute @workgroup_size(o{levels}) fn main() {{}}");
        let input = syn::parse_quote!(
            #[kernel(source = #text)]
            struct K {
                o0: u32,
            }
        );
        try_derive(&input).unwrap().to_string().len()
    };
    assert!(expansion_len(64) < 3 * expansion_len(32));
}

/// Prints how the derive's time grows. `scripts/bench` runs it.
#[test]
#[ignore = "a benchmark"]
fn derive_time() {
    let function = |n| {
        format!(
            "
            fn round{n}(i: u32, lane: u32) {{
                workgroupBarrier();
                tile[lane] = data[i];
                for (var s = SIZE / 2u; s > 0u; s >>= 1u) {{
                    workgroupBarrier();
                    if lane < s {{ tile[lane] += tile[lane + s]; }}
                }}
                data[i] = workgroupUniformLoad(&tile[0]);
            }}"
        )
    };
    for rounds in [1, 29, 299] {
        let calls: String = (0..rounds).map(|n| format!("round{n}(id.x, lane);\n")).collect();
        let functions: String = (0..rounds).map(function).collect();
        let text = format!("{}{calls}}}{functions}", SHADER.strip_suffix('}').unwrap());
        let time = |_| {
            let started = std::time::Instant::now();
            assert_eq!(check(quote!(#[kernel(source = #text)])), Ok(()));
            started.elapsed()
        };
        let least = (0..5).map(time).min().unwrap();
        println!("derive, {} lines: {least:.1?}", text.lines().count());
    }
}

#[test]
#[cfg(feature = "wesl")]
fn each_import_and_each_variable_is_an_input_of_the_build() {
    let input = syn::parse_quote! {
        #[kernel(wgsl = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/gpu/wesl/scale.wesl"))]
        struct K<'p> { factor: f32, x: Write<'p, [f32]> }
    };
    let expansion = try_derive(&input).unwrap().to_string();
    let inputs = expansion
        .split(';')
        .filter(|item| item.contains("include_bytes") || item.contains("env !"));
    let inputs = Vec::from_iter(inputs);
    let names = ["scaling.wesl", "scale.wesl", "CARGO_MANIFEST_DIR", "WGPU_BARRIER_EXPORT"];
    for (input, expected) in inputs.iter().zip(names) {
        assert!(input.contains(expected), "{input}");
    }
    assert_eq!(inputs.len(), names.len());
}
