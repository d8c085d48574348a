open Atenbind

let calls = 1000
let x = Tensor.of_array ~shape:[ 4 ] Bigarray.float32 [| 1.; 2.; 3.; 4. |]

let () =
  try
    while true do
      let mode = read_line () in
      let frees = mode <> "collect" and as_method = mode = "method" in
      let start = Unix.gettimeofday () in
      for _ = 1 to calls do
        let sum = if as_method then Tensor.add x x else Ops.aten_add_tensor x x in
        if frees then Tensor.free sum
      done;
      Gc.minor ();
      Printf.printf "%f\n%!" ((Unix.gettimeofday () -. start) *. 1e9 /. float calls)
    done
  with End_of_file -> ()
