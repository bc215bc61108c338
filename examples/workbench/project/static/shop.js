const response = await fetch("/api/basket");
const basket = await response.json();

for (const item of basket.items) {
  const row = document.createElement("li");
  row.textContent = `${item.count} x ${item.name}`;
  document.getElementById("items").append(row);
}
document.getElementById("total").textContent = `Total: ${(basket.total_cents / 100).toFixed(2)}`;
