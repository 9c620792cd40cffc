// Rotary embedding turns each pair of a head's channels by an angle that grows with the position.
//
// The file that uses this declares `head_width`.

// Whether a pair is two neighbours, and not one channel from each half of the head.
override is_interleaved: bool;
override has_turns: bool;
// A head of one channel is never turned, but a division by zero would not compile even then.
override pairs = max(head_width / 2u, 1u);

// The cosine and the sine for each pair at each position.
@group(0) @binding(11) var<storage> turns: array<vec2f>;

// The other channel of a channel's pair.
fn partner_of(channel: u32) -> u32 {
    return min(select((channel + pairs) % head_width, channel ^ 1u, is_interleaved), head_width - 1u);
}

// What a channel and its partner are multiplied by.
fn turn_of(position: u32, channel: u32) -> vec2f {
    if !has_turns { return vec2(1.0, 0.0); }
    let pair = select(channel % pairs, channel / 2u, is_interleaved);
    let turn = turns[min(position * pairs + pair, arrayLength(&turns) - 1u)];
    return vec2(turn.x, select(turn.y, -turn.y, channel < partner_of(channel)));
}

fn rotated(turn: vec2f, own: f32, partner: f32) -> f32 {
    if !has_turns { return own; }
    return turn.x * own + turn.y * partner;
}
