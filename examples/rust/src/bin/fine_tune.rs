//! Fine-tunes an exported language model on some sentences. Nothing here knows what is inside the model.
//!
//!     python examples/programs/export.py distilgpt2 model.pt2
//!     cargo run --bin fine_tune -- model.pt2 tokens.txt tuned.pt2 [DEVICE]
//!
//! The model takes token ids and their mask, and gives logits. Each line of tokens.txt has one sentence's ids.

mod tokens;

use std::env;
use std::error::Error;

use atenbind::{AdamwOptions, Device, Optimizer, Program, Tensor};

const STEPS: usize = 3;
/// The target that `cross_entropy` ignores.
const PADDING: i64 = -100;

fn next_token_loss(model: &Program, ids: &Tensor) -> atenbind::Result<Tensor> {
    let mask = ids.ne_scalar(PADDING)?.type_as(ids)?;
    let logits = model.run(&[&(ids * &mask)?, &mask])?.remove(0);
    logits.i((.., ..-1))?.flatten(0, 1)?.cross_entropy(&ids.i((.., 1..))?.flatten(0, 1)?, None, None, PADDING, None)
}

fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [model, sentences, tuned, rest @ ..] = arguments else {
        return Err("usage: fine_tune model.pt2 tokens.txt tuned.pt2 [DEVICE]".into());
    };
    let device = Device::parse(rest.first().map_or("cpu", String::as_str))?;
    let (model, ids) = (Program::load(model, Some(device), None)?, tokens::read(sentences, PADDING, device)?);
    let parameters = model.parameters()?;
    let options = AdamwOptions { lr: 1e-4, ..Default::default() };
    let optimizer = Optimizer::adamw(&parameters.iter().collect::<Vec<_>>(), options)?;
    for step in 0..STEPS {
        let loss = next_token_loss(&model, &ids)?;
        println!("step {step}  loss {:.6}", f64::try_from(&loss)?);
        loss.backward(None, None, None)?;
        optimizer.step()?;
        optimizer.zero_grad(None)?;
    }
    Ok(model.save(tuned)?)
}

fn main() {
    if let Err(error) = run(&env::args().skip(1).collect::<Vec<_>>()) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}
