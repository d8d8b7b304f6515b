//! Any body is read without a panic, and in the same way wherever the network cuts it.

use reqwest::header::HeaderMap;

use super::fault;
use super::framing::Framer;
use super::reply_builder::ReplyBuilder;

const SAMPLES: [&str; 9] = [
    "data: : wait\n\nevent: ping\ndata: x\n\nevent: error\ndata: {\"message\":\"a\"}\n\ndata: [DONE]\n\n",
    "\u{feff}data: {\"choices\":[{\"delta\":{\"content\":\"a\"},\"finish_reason\":\"stop\"}]}\n\n",
    ": hello\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"<think>é</think>a\",\"reasoning\":\"b\"}}]}\r\n\r\n\
     data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}],\"usage\":{\"completion_tokens\":3,\"cost\":0.1}}\n\ndata: [DONE]\n\n",
    "event: x\ndata: {\"choices\":[{\"delta\":\ndata: {\"tool_calls\":[{\"index\":0,\"function\":{\"name\":\"f\"}}]}}]}\n\nerror: gone\n",
    "{\"message\":{\"content\":\"a\",\"thinking\":\"b\"},\"done\":false}\n{\"message\":{},\"done\":true,\"eval_count\":2,\"eval_duration\":5,\"load_duration\":9}\n",
    "\n\n{\"choices\":[{\"message\":{\"content\":[{\"type\":\"thinking\",\"thinking\":[{\"text\":\"a\"}]},{\"text\":\"[THINK]b\"}]},\"finish_reason\":\"length\"}]}",
    "[{\"error\":{\"code\":429,\"message\":\"try again in 2m59.56s\",\"details\":[{\"retryDelay\":\"34.07s\"}]}}]",
    "{\"error\":{\"code\":429,\"metadata\":{\"headers\":{\"X-RateLimit-Reset\":\"1766000000000\"}}}}",
    "<html><style>a{}</style><h1>502 é</h1></html>",
];

fn read(body: &[u8], piece: usize) -> Option<(Option<String>, Option<String>)> {
    let (mut framer, mut builder) = (Framer::default(), ReplyBuilder::default());
    for bytes in body.chunks(piece) {
        framer.push(bytes).into_iter().for_each(|frame| builder.take(frame));
    }
    framer.finish().into_iter().for_each(|frame| builder.take(frame));
    builder.set_times(None, std::time::Duration::from_secs(1));
    builder.reply().ok().map(|reply| (reply.answer, reply.reasoning))
}

#[test]
fn streams() {
    crate::fuzzing::fuzz(&SAMPLES, |body| {
        let whole = read(body, usize::MAX);
        assert_eq!([read(body, 1), read(body, 7)], [whole.clone(), whole]);
        fault::of_status(429, &HeaderMap::new(), &String::from_utf8_lossy(body));
    });
}
