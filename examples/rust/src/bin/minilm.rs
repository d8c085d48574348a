//! Embeds sentences with sentence-transformers/all-MiniLM-L6-v2, fine-tunes it, and saves the results.
//!
//!     cargo run --bin minilm -- model.safetensors tokens.txt FOLDER [DEVICE]
//!
//! Each line of tokens.txt has one sentence's token ids, and lines 1 and 2, 3 and 4, and so on, mean the same.
//! FOLDER gets the first embeddings, the tuned model as safetensors, and a checkpoint for `torch.load`.

mod tokens;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use atenbind::Index::NewAxis;
use atenbind::{load, no_grad, save, weights_save};
use atenbind::{AdamwOptions, Device, Dtype, Index, Optimizer, Result, Tensor, Value, Weights};

const LAYERS: usize = 6;
const HEADS: i64 = 12;
const WIDTH: i64 = 384;
const STEPS: usize = 3;

struct Bert(Weights);

impl Bert {
    fn pair(&self, name: &str) -> (&Tensor, &Tensor) {
        (&self.0[&format!("{name}.weight")], &self.0[&format!("{name}.bias")])
    }

    fn linear(&self, name: &str, x: &Tensor) -> Result<Tensor> {
        let (weight, bias) = self.pair(name);
        x.linear(weight, Some(bias))
    }

    fn norm(&self, name: &str, x: &Tensor) -> Result<Tensor> {
        let (weight, bias) = self.pair(&format!("{name}.LayerNorm"));
        x.layer_norm(&[WIDTH], Some(weight), Some(bias), 1e-12, None)
    }

    fn add_and_norm(&self, name: &str, x: &Tensor, skip: &Tensor) -> Result<Tensor> {
        self.norm(name, &(self.linear(&format!("{name}.dense"), x)? + skip)?)
    }

    fn layer(&self, name: &str, x: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let heads = |part| {
            self.linear(&format!("{name}.attention.self.{part}"), x)?.unflatten(-1, &[HEADS, -1])?.transpose(1, 2)
        };
        let (query, key, value) = (heads("query")?, heads("key")?, heads("value")?);
        let attended = query.scaled_dot_product_attention(&key, &value, Some(mask), None, None, None, None)?;
        let x = self.add_and_norm(&format!("{name}.attention.output"), &attended.transpose(1, 2)?.flatten(2, 3)?, x)?;
        let inner = self.linear(&format!("{name}.intermediate.dense"), &x)?.gelu(None)?;
        self.add_and_norm(&format!("{name}.output"), &inner, &x)
    }

    /// One vector of length 1 for each row of ids, in which 0 is padding.
    fn embed(&self, ids: &Tensor) -> Result<Tensor> {
        let table = |name| &self.0[&format!("embeddings.{name}_embeddings.weight")];
        let words = table("word").embedding(ids, 0, None, None)?;
        let places = table("position").i(..ids.shape()?[1])?;
        let mut x = self.norm("embeddings", &(words + table("token_type").i(0)? + places)?)?;
        let mask = ids.ne_scalar(0)?;
        for layer in 0..LAYERS {
            x = self.layer(&format!("encoder.layer.{layer}"), &x, &mask.i((.., NewAxis, NewAxis))?)?;
        }
        let total = (x * mask.i((.., .., NewAxis))?)?.sum_dim(Some(&[1]), None, None)?;
        &total / total.linalg_vector_norm(2, Some(&[1]), true, None)?
    }
}

/// How badly each sentence picks out its own partner from among all partners.
fn ranking_loss(embeddings: &Tensor) -> Result<Tensor> {
    let (firsts, seconds) = (embeddings.i(Index::step(.., 2))?, embeddings.i(Index::step(1.., 2))?);
    let partners = Tensor::arange(firsts.shape()?[0], None, None, embeddings.device()?, None)?;
    (20.0 * firsts.matmul(&seconds.t()?)?)?.cross_entropy(&partners, None, None, None, None)
}

fn run(arguments: &[String]) -> std::result::Result<(), Box<dyn Error>> {
    let [model, sentences, folder, rest @ ..] = arguments else {
        return Err("usage: minilm model.safetensors tokens.txt FOLDER [DEVICE]".into());
    };
    let device = Device::parse(rest.first().map_or("cpu", String::as_str))?;
    let (bert, ids) = (Bert(load(model, device)?), tokens::read(sentences, 0, device)?);
    if ids.shape()?[0] % 2 == 1 {
        return Err(format!("{sentences}: the last line has no partner").into());
    }
    fs::create_dir_all(folder)?;
    let embeddings = Weights::from([("embeddings".into(), no_grad(|| bert.embed(&ids))?)]);
    save(&embeddings, Path::new(folder).join("embeddings.safetensors"))?;

    let mut parameters = Vec::new();
    for tensor in bert.0.values() {
        if tensor.dtype()? == Dtype::FLOAT32 {
            tensor.set_requires_grad(true)?;
            parameters.push(tensor);
        }
    }
    let optimizer = Optimizer::adamw(&parameters, AdamwOptions { lr: 2e-5, ..Default::default() })?;
    for step in 0..STEPS {
        let loss = ranking_loss(&bert.embed(&ids)?)?;
        println!("step {step}  loss {:.6}", f64::try_from(&loss)?);
        loss.backward(None, None, None)?;
        optimizer.step()?;
        optimizer.zero_grad(None)?;
    }

    save(&bert.0, Path::new(folder).join("model.safetensors"))?;
    let (weights, state) = (Value::from_weights(&bert.0)?, optimizer.state_dict()?);
    let checkpoint = Value::from_entries(&[("model", &weights), ("optimizer", &state)])?;
    Ok(weights_save(&format!("{folder}/checkpoint.pt"), &checkpoint, None, None)?)
}

fn main() {
    if let Err(error) = run(&env::args().skip(1).collect::<Vec<_>>()) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}
